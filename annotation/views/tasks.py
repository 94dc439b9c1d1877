from collections.abc import Callable

from django.contrib import messages
from django.db.models import TextChoices
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.assignment import by_hand
from annotation.assignment.annotators import TOO_FAST
from annotation.assignment.forms import PersonForm
from annotation.desk import reopening
from annotation.desk.screens import SCREENS
from annotation.models import Annotation, EventAnswer, Rater, Study, Task, TaskQuerySet
from annotation.models.studies import can_work
from annotation.protocols import in_readers_language
from annotation.protocols.base import REMARKS
from annotation.review import exclusion
from annotation.review.adjudication import agreed_on, read_by_several
from annotation.review.feedback import can_be_read, give_feedback
from annotation.review.forms import FeedbackForm, ReasonForm
from annotation.studies import sources
from annotation.views.access import study_page
from annotation.views.assignments import chosen_person
from annotation.views.review import report_restored
from summarization.common.access import MANAGE
from summarization.common.web import chosen_ids, paginate, posted, query, refusals_as_messages, refusals_on, search


class Show(TextChoices):
    """The values stand in people's bookmarks, so only the labels may change."""

    UNFINISHED = "unfinished", gettext_lazy("unfinished")
    SUBMITTED = "submitted", gettext_lazy("submitted")
    RETURNED = "handed back", gettext_lazy("handed back")
    REOPENED = "reopened", gettext_lazy("reopened")
    WITHDRAWN = "withdrawn", gettext_lazy("withdrawn")
    COMMENTED = "with a comment", gettext_lazy("with a comment")
    TOO_FAST = "implausibly fast", gettext_lazy("implausibly fast")
    EXCLUDED = "excluded", gettext_lazy("excluded")
    EXTRA = "extra", gettext_lazy("late and extra")
    KNEW_THE_BOOK = "knew the book", gettext_lazy("knew the book")


TASK_FILTERS: dict[str, Callable[[TaskQuerySet], TaskQuerySet]] = {
    Show.UNFINISHED: TaskQuerySet.unfinished,
    Show.SUBMITTED: TaskQuerySet.done,
    Show.RETURNED: lambda tasks: tasks.filter(status=Task.Status.RETURNED),
    Show.REOPENED: TaskQuerySet.reopened,
    Show.WITHDRAWN: lambda tasks: tasks.filter(status=Task.Status.WITHDRAWN),
    Show.COMMENTED: lambda tasks: tasks.exclude(comment=""),
    Show.TOO_FAST: lambda tasks: tasks.filter(TOO_FAST),
    Show.EXCLUDED: TaskQuerySet.excluded,
    Show.EXTRA: TaskQuerySet.late_and_extra,
    Show.KNEW_THE_BOOK: lambda tasks: tasks.filter(sources.knew_the_book()),
}


@study_page(MANAGE)
def task_list(request: HttpRequest, study: Study) -> HttpResponse:
    narrow = TASK_FILTERS.get(query(request, "show"), TaskQuerySet.all)
    tasks = narrow(study.tasks.by_people())
    for name, field in (("kind", "kind"), ("rater", "rater__name")):
        if value := query(request, name):
            tasks = tasks.filter(**{field: value})
    tasks = search(request, tasks, "summary__book__key", "summary__book__title", "summary__system__name", "comment")
    if request.method == "POST":
        picked = tasks.values_list("pk", flat=True) if "everything" in request.POST else chosen_ids(request, "task")
        chosen, action = study.tasks.filter(pk__in=picked), request.POST.get("action")
        if action in ("ask-exclude", "exclude"):
            return _exclude(request, study, chosen.in_results())
        if action in ("ask-reopen", "reopen") and chosen.done().filter(purpose=Task.Purpose.PRACTICE).exists():
            refusal = _(
                "Practice cannot be reopened, because the annotator has seen the reference. "
                "To accept someone who failed it, pass them under Annotators and tasks → Qualification."
            )
            messages.warning(request, refusal)
        with refusals_as_messages(request):
            if action == "ask-reopen" and reopening.reopenable(chosen).exists():
                return _ask_before_reopening(request, study, reopening.reopenable(chosen))
            if action == "restore":
                report_restored(request, exclusion.restore_tasks(study, chosen, request.user))
            elif action == "move":
                count = by_hand.move_tasks(study, chosen, chosen_person(request, study), request.user)
                hint = _("Select unfinished tasks of other people to move them.")
                _report(request, count, _("Tasks moved: {count}."), hint)
            elif action == "withdraw":
                count = by_hand.withdraw_tasks(study, chosen, request.user)
                hint = _("Select unfinished tasks to take them back.")
                _report(request, count, _("Tasks taken back: {count}."), hint)
            elif action == "put-back":
                count = reopening.put_back(study, chosen, request.user)
                hint = _("Select reopened tasks to make them count again.")
                _report(request, count, _("Submissions put back: {count}."), hint)
            elif action in ("reopen", "ask-reopen"):
                count = reopening.reopen_tasks(study, chosen, request.user)
                hint = _("Select submitted or handed-back tasks to reopen them.")
                _report(request, count, _("Tasks reopened: {count}."), hint)
        return redirect(request.get_full_path())
    rows = tasks.select_related("rater__user", "summary__book", "summary__system").defer("draft", "summary__text")
    kinds = set(study.tasks.by_people().order_by().values_list("kind", flat=True).distinct())
    context = {
        "study": study,
        "page": paginate(request, rows.order_by("rater", "kind", "position", "pk")),
        "form": PersonForm(study),
        "has_left_out": study.tasks.exclude(exclusion="").exists(),
        "has_reopened": study.tasks.reopened().exists(),
        "can_adjudicate": read_by_several(study).exists(),
        "filters": Show.choices,
        "kinds": {kind: screen for kind, screen in SCREENS.items() if kind in kinds},
        "raters": study.raters.filter(source=Rater.Source.HUMAN).select_related("user"),
    }
    return render(request, "annotation/tasks.html", context)


@study_page(MANAGE)
def submitted_task(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    task = get_object_or_404(study.tasks.by_people(), pk=pk)
    form = FeedbackForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            sends_back = "send-back" in request.POST
            give_feedback(task, form.cleaned_data["text"], request.user, sends_back=sends_back)
            if sends_back:
                messages.success(request, _("The task is sent back."))
            elif can_be_read(task):
                messages.success(request, _("The annotator will see your comment on the task."))
            else:
                kept = _("The comment is kept, but {person} cannot open this task now, and will not see it.")
                messages.warning(request, kept.format(person=task.rater.real_name))
            return redirect(request.path)
    annotations = task.annotations.filter(standing=Annotation.Standing.CURRENT)
    context = {
        "study": study,
        "task": task,
        "feedback": task.feedback.all(),
        "form": form,
        "annotations": annotations.prefetch_related("types").order_by("start", "pk"),
        "validations": task.validations.exclude(verdict="")
        .select_related("annotation__task__summary")
        .order_by("annotation__start"),
        "answers": EventAnswer.objects.filter(coverage_check__task=task).select_related("event").order_by("event"),
        "remarks": [
            (in_readers_language(label), task.remarks[key]) for key, label in REMARKS.items() if key in task.remarks
        ],
    }
    return render(request, "annotation/task.html", context)


def _ask_before_reopening(request: HttpRequest, study: Study, tasks: TaskQuerySet) -> HttpResponse:
    reopening.check_stays_blind(study, list(tasks.select_related("summary")))
    gone = study.raters.filter(tasks__in=tasks).exclude(can_work()).distinct().select_related("user")
    return render(request, "annotation/reopen.html", {"gone": gone, **_at_stake(study, tasks)})


def _exclude(request: HttpRequest, study: Study, tasks: TaskQuerySet) -> HttpResponse:
    form = ReasonForm(request.POST if request.POST["action"] == "exclude" else None)
    if tasks.exists() and not form.is_valid():
        return render(request, "annotation/exclude.html", {"form": form, **_at_stake(study, tasks)})
    count = exclusion.exclude_tasks(study, tasks, form.cleaned_data["reason"], request.user) if form.is_valid() else 0
    hint = _("To exclude tasks, select submitted tasks that still count.")
    _report(request, count, _("Tasks excluded: {count}."), hint)
    return redirect(request.get_full_path())


def _at_stake(study: Study, tasks: TaskQuerySet) -> dict[str, object]:
    return {
        "study": study,
        "ids": list(tasks.values_list("pk", flat=True)),
        "agreed": agreed_on(study, tasks),
        "at_stake": reopening.describe_at_stake(tasks),
    }


def _report(request: HttpRequest, count: int, done: str, hint: str) -> None:
    if count:
        messages.success(request, done.format(count=count))
    else:
        messages.warning(request, " ".join([_("Nothing changed."), hint]))
