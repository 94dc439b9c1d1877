import re
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from annotation.assignment import pool
from annotation.assignment.forms import (
    AnnotationPlanForm,
    ComparisonPlanForm,
    CoveragePlanForm,
    PersonForm,
    ValidationPlanForm,
)
from annotation.assignment.grid import Pair, change_grid, grid_people, grid_rows
from annotation.assignment.languages import books_in_language, languages_by_book, names_of
from annotation.assignment.plans import apply_plan, draw_up, stranded_by
from annotation.assignment.sample import current_sample
from annotation.crowd.pay import expected_cost
from annotation.large_changes import is_large
from annotation.models import Rater, Study, Task
from annotation.planning.loading import assignable
from annotation.views.access import study_page
from summarization.common.access import MANAGE
from summarization.common.processes import run_apart
from summarization.common.web import chosen_ids, paginate, posted, query, refusals_as_messages, refusals_on, search
from summarization.errors import Refused
from summarization.models import Book

GRID_COLUMNS = 12
AnyPlanForm = AnnotationPlanForm | ValidationPlanForm | ComparisonPlanForm | CoveragePlanForm
PLAN_FORMS: dict[str, type[AnyPlanForm]] = {
    "annotation": AnnotationPlanForm,
    "validation": ValidationPlanForm,
    "comparison": ComparisonPlanForm,
    "coverage": CoveragePlanForm,
}


@study_page(MANAGE)
def plan(request: HttpRequest, study: Study, what: str) -> HttpResponse:
    form = PLAN_FORMS[what](study, posted(request))
    context: dict[str, object] = {"study": study, "form": form, "what": what}
    if "close-pool" in request.POST:
        pool.close_pool(study, form.kind, request.user)
        messages.success(request, _("The pool is closed. Annotators keep the tasks that they have already taken."))
        return redirect(study)
    if form.is_valid():
        if "apply" in request.POST:
            with refusals_as_messages(request):
                messages.success(request, _apply(request, study, form))
                return redirect(study)
        with refusals_on(form):
            context |= _preview(study, form)
    return render(request, "annotation/plan.html", context)


def _apply(request: HttpRequest, study: Study, form: AnyPlanForm) -> str:
    if form.cleaned_data["pool"] != (request.POST["apply"] == "pool"):
        raise Refused(_("The settings changed after the preview, so nothing was applied. Check again."))
    if form.cleaned_data["pool"]:
        minutes = form.cleaned_data["pool_minutes"] or study.pool_minutes
        taken_back = pool.open_pool(study, form.design(), minutes, request.user)
        if form.cleaned_data.get("rebalance"):
            done = _("The tasks are in the pool. Unopened tasks that were taken back and put there too: {count}.")
            return done.format(count=taken_back)
        return _("The tasks are in the pool.")
    ongoing = form.cleaned_data.get("ongoing", False)
    apply = partial(apply_plan, study, form.design(), request.user, fingerprint=request.POST["apply"], ongoing=ongoing)
    count = run_apart(apply, is_long=is_large(study))
    if ongoing:
        return _("Tasks assigned: {count}. More will follow as submissions arrive.").format(count=count)
    return _("Tasks assigned: {count}.").format(count=count)


def _preview(study: Study, form: AnyPlanForm) -> dict[str, object]:
    if form.cleaned_data["pool"]:
        count = pool.tasks_needed(study, form.design())
        taken_back = pool.shared_out_again(study, form.design()).count()
        return {"pooled": count, "is_pool": True, "taken_back": taken_back} | _expected(study, form, count)
    ongoing = form.cleaned_data.get("ongoing", False)
    preview = run_apart(partial(draw_up, study, form.design(), partial=ongoing), is_long=is_large(study))
    return {
        "plan": preview,
        "shares": preview.shares(study),
        "ongoing": ongoing,
        "stranded": stranded_by(study, form.design()).count(),
    } | _expected(study, form, len(preview.assignments))


def _expected(study: Study, form: AnyPlanForm, tasks: int) -> dict[str, object]:
    """The hours are there to be held against a sample's budget."""
    cost = expected_cost(study, form.kind, tasks, is_for_workers=form.cleaned_data["pool"])
    expected: dict[str, object] = {"cost": cost}
    if form.kind == Task.Kind.ANNOTATE and (sample := current_sample(study)):
        expected["hours"] = tasks * sample.effort.minutes / 60
    return expected


@study_page(MANAGE)
def grid(request: HttpRequest, study: Study) -> HttpResponse:
    languages = languages_by_book(study)
    books = Book.objects.filter(pk__in=assignable(study).values("book"))
    if in_language := books_in_language(languages, query(request)):
        books = books.filter(pk__in=in_language)
    else:
        books = search(request, books, "key", "title")
    before, after = _cells(request, "was"), _cells(request, "cell")
    if request.method == "POST":
        with refusals_as_messages(request):
            # Only what this admin changed, so that a page left open undoes nobody else's work.
            give, take = after - before, before - after
            if "bulk" in request.POST:
                ids = (
                    books.values_list("pk", flat=True) if "everything" in request.POST else chosen_ids(request, "book")
                )
                rater = chosen_person(request, study)
                (give if request.POST["bulk"] == "assign" else take).update((rater.pk, book) for book in ids)
            given, taken = change_grid(study, give, take, request.user)
            messages.success(
                request, _("Tasks assigned: {given}. Taken back: {taken}.").format(given=given, taken=taken)
            )
            return redirect(request.get_full_path())
    page = paginate(request, books)
    people = grid_people(study).filter(user__username__icontains=query(request, "person"))
    columns = paginate(request, people, GRID_COLUMNS, parameter="columns")
    rows = []
    for book, cells in grid_rows(study, list(page), list(columns)):
        rows.append((book, names_of(languages.get(book.pk, ())), cells))
    context = {
        "study": study,
        "page": page,
        "columns": columns,
        "rows": rows,
        "has_languages": bool(languages),
        "form": PersonForm(study, initial=request.POST.dict()),
        # What a refused form had changed, so that no tick is lost.
        "ticked": after - before,
        "unticked": before - after,
        "ticked_books": chosen_ids(request, "book"),
    }
    return render(request, "annotation/grid.html", context)


def chosen_person(request: HttpRequest, study: Study) -> Rater:
    form = PersonForm(study, request.POST)
    if not form.is_valid():
        raise Refused(*map(str, form.errors["person"]))
    return form.cleaned_data["person"]


def _cells(request: HttpRequest, name: str) -> set[Pair]:
    matches = (re.fullmatch(r"(\d{1,9}):(\d{1,9})", value) for value in request.POST.getlist(name))
    return {(int(match[1]), int(match[2])) for match in matches if match}
