from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.assignment.annotators import FASTEST_WORDS_PER_MINUTE, progress_of
from annotation.models import Rater, Study
from annotation.planning.loading import not_for_practice
from annotation.studies import members
from annotation.studies.forms import MembersForm
from annotation.studies.practice import remove_practice, start_reference
from annotation.views.access import study_page
from summarization.common.access import MANAGE
from summarization.common.web import chosen_ids, paginate, posted, refusals_as_messages, search


@study_page(MANAGE)
def people(request: HttpRequest, study: Study) -> HttpResponse:
    form = MembersForm(study, request.user, posted(request))
    if form.is_valid():
        members.add_members(study, form.cleaned_data["people"], request.user)
        return redirect("study-people", study.slug)
    raters = study.raters.filter(source=Rater.Source.HUMAN).select_related("user")
    page = paginate(request, search(request, raters, "name", "user__username", "user__name"))
    progress = progress_of(study, page)
    context = {
        "study": study,
        "form": form,
        "page": page,
        "people": progress,
        "roles": study.roles.select_related("user"),
        "has_hours": any(person.seconds for person in progress),
        "has_readings": any(person.summaries for person in progress),
        "has_verdicts": any(person.validated for person in progress),
        "has_decoys": any(person.decoys for person in progress),
        "has_fast_work": any(person.too_fast for person in progress),
        "fastest_words": FASTEST_WORDS_PER_MINUTE,
    }
    return render(request, "annotation/people.html", context)


@study_page(MANAGE)
@require_POST
def role_end(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    with refusals_as_messages(request):
        members.end_role(get_object_or_404(study.roles, pk=pk), request.user)
        messages.success(request, _("The role was removed."))
    return redirect("study-people", study.slug)


@study_page(MANAGE)
@require_POST
def member_remove(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    rater = get_object_or_404(study.raters, pk=pk)
    members.remove_member(rater, request.user)
    message = _("{person} was removed from the study. Their work is kept, and still counts.")
    messages.success(request, message.format(person=rater.real_name))
    return redirect("study-people", study.slug)


@study_page(MANAGE)
def practice(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        summary = get_object_or_404(study.summaries, pk__in=chosen_ids(request, "summary")[:1])
        with refusals_as_messages(request):
            return redirect(start_reference(study, summary, request.user))
    taken = study.tasks.filter(rater__user__isnull=False).values("summary__book")
    free = not_for_practice(study).exclude(book__in=taken).select_related("book", "system").defer("text", "sentences")
    context = {
        "study": study,
        "references": study.tasks.references().select_related("summary__book", "summary__system", "rater__user"),
        "page": paginate(request, search(request, free, "book__key", "book__title").order_by("words", "pk"), 10),
    }
    return render(request, "annotation/practice.html", context)


@study_page(MANAGE)
@require_POST
def practice_remove(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    with refusals_as_messages(request):
        remove_practice(get_object_or_404(study.tasks.references(), pk=pk), request.user)
    return redirect("study-practice", study.slug)
