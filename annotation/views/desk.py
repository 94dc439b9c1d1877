"""The annotator's pages, and the calls that their scripts make."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_GET, require_POST

from annotation.assignment.drawing import draw
from annotation.desk import queue, reopening, work
from annotation.desk.screens import screen_for
from annotation.desk.values import expect
from annotation.lifecycle import changing
from annotation.models import Study, Task, TaskQuerySet
from annotation.protocols import in_readers_language
from annotation.protocols.base import Protocol
from annotation.studies import sources
from annotation.studies.blinding import blind_task
from annotation.studies.versions import changes_for
from summarization.common.access import ANNOTATE, MANAGE, allow
from summarization.common.database import in_turn
from summarization.common.web import paginate, query, refusals_as_messages, search
from summarization.errors import Refused
from summarization.text.cleaning import storable
from summarization.text.decoding import parse_json
from summarization.text.scripts import HANGUL, PARTICLES

LONGEST_SENTENCE = 1000
MOST_COUNTED = 200  # of the tasks left, so that a long queue does not slow every page

Reply = tuple[Task, dict[str, Any]]  # as it stands after the call, and what else to tell the desk


@allow(ANNOTATE, MANAGE, in_any_study=True)
def home(request: HttpRequest) -> HttpResponse:
    if getattr(request.user, "is_worker", False):
        return redirect("worker")
    own = queue.own_tasks(request.user)
    opened = own.filter(status__in=[Task.Status.STARTED, Task.Status.SUBMITTED, Task.Status.LAPSED])
    opened = search(request, opened, "summary__text").select_related("study", "summary").defer("draft")
    following = queue.next_task(request.user)
    piles = list(queue.piles_of(request.user))
    pools = queue.pools_of(request.user)
    context = {
        "piles": piles,
        "left": sum(pile.left for pile in piles),
        "next": following,
        "pools": pools,
        "pool_comes_first": bool(pools) and (following is None or following.study.is_sample),
        "news": queue.with_unread_feedback(own).select_related("summary").defer("draft"),
        "held_up": queue.held_up(request.user),
        "types": following.study.error_types.all() if following else (),
        "page": paginate(request, opened.order_by("-touched_at", "pk"), 10),
        "protocol": _protocol_at_home(request, following),
    }
    return render(request, "annotation/home.html", context)


@allow(ANNOTATE, MANAGE, in_any_study=True)
def next_task(request: HttpRequest) -> HttpResponse:
    return redirect(queue.next_task(request.user, query(request, "study"), query(request, "kind")) or "tasks")


@allow(ANNOTATE)
@require_POST
def draw_task(request: HttpRequest) -> HttpResponse:
    """Workers draw on their own page, which counts their tasks."""
    slug = storable(request.POST.get("study", ""))
    able_to_draw = queue.pools_of(request.user).filter(study__slug=slug, user__is_worker=False)
    rater = able_to_draw.first()
    if rater and not draw(rater) and able_to_draw.exists():  # a second click may have drawn meanwhile
        messages.info(request, _("No task is available for you now. Thank you! More may be added later."))
        return redirect("tasks")
    return redirect(queue.next_task(request.user, slug, Task.Purpose.WORK) or "tasks")


@allow(ANNOTATE, MANAGE, in_any_study=True)
@gzip_page
@never_cache
@ensure_csrf_cookie
def task_page(request: HttpRequest, key: UUID) -> HttpResponse:
    task = _own_task(request, key)
    if queue.waits_for_practice(task):
        messages.info(request, _("The practice tasks come first."))
        return redirect("tasks")
    if task.status == Task.Status.LAPSED:
        task = _reclaimed(request, task)
    changes = changes_for(task)
    work.open_task(task)
    blind_task(task)
    screen, protocol = screen_for(task), task.study.protocol
    types = list(task.study.error_types.all())
    data = {"key": task.key, **_state(task), **screen.page_data()}
    data["types"] = [{"id": error_type.pk, "name": str(error_type)} for error_type in types]
    data["words"] = {name: in_readers_language(text) for name, text in asdict(protocol.words).items()}
    data["particles"] = PARTICLES if HANGUL.search(task.summary.text) else ""
    data["source"] = sources.part_of(task)
    context = {
        "task": task,
        "study": task.study,
        "types": types,
        "data": data,
        "changes": changes,
        "feedback": work.read_feedback(task),
        "scripts": screen.scripts,
        "can_take_back": not reopening.why_not_take_back(task),
        "left": Task.objects.unfinished().filter(rater=task.rater_id)[: MOST_COUNTED + 1].count(),
        "most_counted": MOST_COUNTED,
        "protocol": protocol,
        "shows_source": sources.shows_source(task),
        **screen.context(),
    }
    return render(request, f"annotation/desk/{task.kind}.html", context)


@allow(ANNOTATE, MANAGE, in_any_study=True)
@gzip_page
@never_cache
@require_GET
def source(request: HttpRequest, key: UUID) -> HttpResponse:
    task = _own_task(request, key)
    if not sources.shows_source(task) or task.status == Task.Status.ASSIGNED or queue.waits_for_practice(task):
        raise Http404
    if "q" in request.GET:
        return JsonResponse(sources.search(task, query(request)))
    if "like" in request.GET:
        return JsonResponse(sources.related(task, request.GET["like"][:LONGEST_SENTENCE]))
    start = query(request, "start")
    return JsonResponse(sources.part_of(task, int(start[:9]) if start.isdecimal() else 0) or {})


def desk_call(view: Callable[[HttpRequest, UUID, dict[str, Any]], Reply]) -> Any:
    """Run the view on a JSON body. The reply always tells how the task stands."""

    @allow(ANNOTATE, MANAGE, in_any_study=True)
    @require_POST
    @wraps(view)
    def call(request: HttpRequest, key: UUID) -> HttpResponse:
        try:
            body = expect(parse_json(request.body.decode(errors="replace")), dict)
            task, reply = view(request, key, body)
        except Refused as refusal:
            return JsonResponse({"error": str(refusal), **_state(_own_task(request, key))}, status=422)
        if task.status == Task.Status.LAPSED and not task.exclusion:  # they are back at a tab that was left open
            task = _reclaimed(request, task)
        return JsonResponse(_state(task) | reply)

    return call


@desk_call
def save(request: HttpRequest, key: UUID, body: dict[str, Any]) -> Reply:
    changes = body.get("changes", {})
    own = _own_tasks(request).defer("study__guidelines")
    with in_turn():
        task = _locked(own, key)
        knows_the_rest = body.get("known") == task.revision
        reply: dict[str, Any] = {"problems": work.save_draft(task, changes, body.get("seconds", {}))}
    if knows_the_rest:
        reply["entries"] = {name: task.draft[name] for name in changes if name in task.draft}
    return task, reply


@desk_call
def submit(request: HttpRequest, key: UUID, body: dict[str, Any]) -> Reply:
    with _locked_with_its_study(request, key) as task:
        is_news = not task.is_done
        revision = expect(body.get("revision"), int)
        work.submit_task(task, revision, nothing_confusing=body.get("nothing_confusing") is True)
    if task.purpose == Task.Purpose.PRACTICE:
        return task, {"next": task.get_absolute_url()}  # which now shows the reference
    if task.purpose == Task.Purpose.AGREED:
        return task, {"next": reverse("study-agreed", args=[task.study.slug])}
    if task.purpose == Task.Purpose.REFERENCE:
        return task, {"next": reverse("study-practice", args=[task.study.slug])}
    if is_news:
        # The tag is the address of the button that `parts/messages.html` puts beside it.
        undo = "" if reopening.why_not_take_back(task) else reverse("task-take-back", args=[task.key])
        messages.success(request, _("The previous task was submitted."), extra_tags=undo)
    return task, _onwards(request, task)


@desk_call
def hand_back(request: HttpRequest, key: UUID, body: dict[str, Any]) -> Reply:
    with _locked_with_its_study(request, key) as task:
        work.hand_back(task, body.get("reason"))
    return task, _onwards(request, task)


@allow(ANNOTATE, MANAGE, in_any_study=True)
@require_POST
def take_back(request: HttpRequest, key: UUID) -> HttpResponse:
    with refusals_as_messages(request), _locked_with_its_study(request, key) as task:
        reopening.take_back(task)
    return redirect("task", key)


def _own_tasks(request: HttpRequest) -> TaskQuerySet:
    return Task.objects.open_to(request.user).select_related("study", "summary")


def _own_task(request: HttpRequest, key: UUID) -> Task:
    return get_object_or_404(_own_tasks(request), key=key)


def _locked(tasks: TaskQuerySet, key: UUID) -> Task:
    return get_object_or_404(tasks.select_for_update(of=["self"]), key=key)


@contextmanager
def _locked_with_its_study(request: HttpRequest, key: UUID) -> Iterator[Task]:
    """Study before task, as everywhere: the other order could deadlock with an admin's move."""
    own = _own_tasks(request)
    task = get_object_or_404(own.select_related(None).select_related("study").only("study__id"), key=key)
    with task.study.locked():
        yield _locked(own, key)


def _protocol_at_home(request: HttpRequest, following: Task | None) -> Protocol:
    study = following.study if following else Study.objects.filter(raters__user=request.user.pk).order_by("pk").last()
    return (study or Study()).protocol


def _reclaimed(request: HttpRequest, task: Task) -> Task:
    with changing(task.study) as changes:
        task = _locked(_own_tasks(request), task.key)
        changes.reclaim(task)
    return task


def _state(task: Task) -> dict[str, Any]:
    return {
        "entries": task.draft,
        "revision": task.revision,
        "readOnly": work.why_read_only(task),
        "assignedAt": task.assigned_at.isoformat(),  # which changes when the task is reopened or given again
    }


def _onwards(request: HttpRequest, task: Task) -> dict[str, Any]:
    following = queue.next_task_after(request.user, task)
    return {"next": following.get_absolute_url() if following else reverse("tasks")}
