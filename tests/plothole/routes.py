"""Every route, and who may use it."""

from django.urls import URLResolver, get_resolver, reverse

from annotation.models import Task
from plothole.exchange.models import ExportToken
from scoring.coverage.listing import evenly_spread
from scoring.coverage.lists import store_list
from scoring.models import Revision
from summarization.models import Book, Provider, Run, Step, Summary, System

EVERYONE = {"stranger", "annotator", "outsider", "worker", "researcher", "admin", "neighbour"}
# The neighbour is admin, researcher and annotator of another study. The last two hold a role in this study alone.
EVERYONE |= {"study-admin", "study-researcher"}
ADMINS = {"admin", "study-admin"}
RESEARCHERS = {"researcher", "study-researcher"}
SIGNED_IN = EVERYONE - {"stranger"}
GROUPS = [
    (EVERYONE, "sign-in join health admin-sign-in crowd-entry language script-catalog"),
    (set(), "live-export"),  # a token, not a session
    (SIGNED_IN, "home sign-out"),
    (SIGNED_IN - {"worker"}, "password"),
    ({"annotator", "outsider", "worker", "neighbour"} | ADMINS, "tasks task-next"),
    ({"annotator", "outsider", "worker", "neighbour"}, "task-draw"),
    ({"worker"}, "worker"),
    (set(), "task-source"),  # in a coherence study; see test_sources.py
    ({"annotator"}, "task task-take-back task-save task-submit task-hand-back"),
    (ADMINS | RESEARCHERS | {"neighbour"}, "studies"),  # each list holds their own alone; see test_study_roles.py
    (RESEARCHERS | {"neighbour"}, "runs"),
    (ADMINS | RESEARCHERS, "study export"),
    (ADMINS | {"researcher"}, "token-revoke"),  # it is the researcher's
    # The run is one of the library's.
    (
        {"researcher"},
        "books book book-remove systems prompts prompt run summarize run-cancel run-calls import judge-study",
    ),
    (
        RESEARCHERS,
        "system summary step study-import judge "
        "results results-page results-download results-annotations results-disagreements results-choices "
        "results-verdicts results-headline "
        "results-summaries results-summary annotation-place split-again token-new results-judges "
        "judge-split judge-import judge-detail judge-calibrate judge-hide judge-delete "
        "judge-revise coverage coverage-events",
    ),
    (
        {"admin"},
        "people invite person person-link providers provider provider-new provider-test provider-remove study-new "
        "study-delete sample-remove admin:index",
    ),
    (
        ADMINS,
        "study-settings study-status study-contents error-type error-type-new error-type-delete study-log study-people "
        "member-remove study-practice study-assign plan-validation plan-comparison study-grid study-tasks "
        "study-start study-task practice-remove member-exclude member-qualify "
        "study-qualification study-pay study-payment study-versions study-protocol study-sample study-weights "
        "study-agreed study-adjudicate study-crowd study-invite role-end "
        "worker-code plan-coverage revision-compare",
    ),
]
WHO_MAY = {name: allowed for allowed, names in GROUPS for name in names.split()}
# Where a route sends someone whom it has let in.
REDIRECTS = {
    "admin-sign-in": {"sign-in"},
    "sign-out": {"sign-in"},
    "home": {"tasks", "studies", "study"},
    "task-next": {"task", "tasks"},
    "language": {"home"},
    "tasks": {"worker"},
    "task-draw": {"task", "tasks"},
    "worker": {"worker", "task"},
    "crowd-entry": {"worker"},
    "member-qualify": {"study-qualification"},
    "study-payment": {"study-pay"},
    "study-adjudicate": {"task"},
    "study": {"results"},
    "study-status": {"study"},
    "study-weights": {"study-settings"},
    "split-again": {"results"},
    "study-delete": {"studies"},
    "study-grid": {"study-grid"},
    "study-tasks": {"study-tasks"},
    "sample-remove": {"studies"},
    "error-type-delete": {"study-settings"},
    "role-end": {"study-people"},
    "member-remove": {"study-people"},
    "practice-remove": {"study-practice"},
    "token-revoke": {"export"},
    "book-remove": {"books"},
    "provider-remove": {"providers"},
    "run": {"run"},
    "task-take-back": {"task"},
    "run-cancel": {"run"},
    "judge-split": {"judge"},
    "judge-calibrate": {"judge-detail"},
    "judge-hide": {"judge-detail"},
    "judge-delete": {"judge"},
    "person": {"people"},
    "revision-compare": {"study"},
    "prompt": {"prompts"},
}


def all_routes(patterns=None, inherited=()):
    """By name, the arguments that each takes. Django's admin site stands as its index."""
    routes = {}
    for entry in patterns or get_resolver().url_patterns:
        arguments = (*inherited, *entry.pattern.converters)
        if not isinstance(entry, URLResolver):
            routes[entry.name] = arguments
        else:
            routes |= {"admin:index": ()} if entry.namespace == "admin" else all_routes(entry.url_patterns, arguments)
    return routes


def addresses(study, annotator, researcher):
    task = Task.objects.filter(rater__user=annotator).latest("pk")
    rows = {
        "book": Book.objects.get(content__isnull=False),
        "system": task.summary.system,
        "summary": task.summary,
        "results-summary": task.summary,
        "step": Step.objects.first(),
        "run": Run.objects.first(),
        "provider": Provider.objects.first(),
        "judge": study.judges.first(),
        "person": annotator,
        "member": task.rater,
        "study-task": task,
        "study-adjudicate": task.summary,
        "worker": study.crowd.workers.get(),
        "practice": Task.objects.create(
            study=study, rater=study.rater_for(researcher), summary=task.summary, purpose="reference"
        ),
        "error-type": study.error_types.last(),
        "annotation": study.annotations.get(anchoring="ambiguous"),
        "coverage": store_list(study, task.summary.book, evenly_spread(["1234"]), origin="summaries").book,
        "revision": Revision.objects.create(
            system=System.objects.create(name="2"), original=task.summary, study=study, questions=[]
        ),
        "role": study.roles.create(user=researcher, role="researcher"),
        "token": ExportToken.objects.create(owner=researcher, study=study),
    }
    values = {
        "slug": study.slug,
        "key": task.key,
        "token": "unknown",
        "page": "systems",
        "table": "scores",
        "kind": "csv",
    }
    found = {"crowd-entry": study.crowd.get_absolute_url()}
    for name, arguments in all_routes().items():
        row = next((row for prefix, row in rows.items() if name.startswith(prefix)), Summary())
        given = values | {"pk": row.pk, "name": "chunk" if name == "prompt" else "scores-by-system"}
        found.setdefault(name, reverse(name, kwargs={argument: given[argument] for argument in arguments}))
    return found
