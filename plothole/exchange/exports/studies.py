"""Tables of how a study was run: its tasks, what was left out, its guidelines, and its workers."""

from collections.abc import Iterator

from django.db.models import F
from django.utils.translation import gettext_noop

from annotation.crowd import pay
from annotation.models import Consent, Crowd, Preference, Study, Task, Worker
from annotation.protocols.base import REMARKS
from plothole.exchange.exports.table import BOOK, CREDIT, Row, iso, table

_PERSON = {"rater": "The annotator's pseudonym."}


def _pays(study: Study) -> bool:
    has_a_reward = Worker.objects.filter(crowd__study=study, reward__gt=0).exists()
    return study.pay_rate is not None or has_a_reward or study.tasks.exclude(pay_rate=None).exists()


def _has_a_crowd(study: Study) -> bool:
    return Crowd.objects.filter(study=study).exists()


@table(
    "tasks",
    gettext_noop("One row per task that an annotator has submitted, whether or not it counts."),
    BOOK
    | {
        "system_a": "The summary's system; in a comparison, the one on the left.",
        "system_b": ("In a comparison, the system on the right."),
    }
    | _PERSON
    | {
        "kind": "`annotate`, `validate`, `compare` or `coverage`.",
        "status": "`counted`, `reopened`, `practice`, `excluded`, `extra`, or `outdated` (its events were edited).",
        "reason": "Why an admin excluded it. In the zip it is empty, unless the zip was made with names.",
        "version": "The version of the guidelines that the task was done under; empty if unknown.",
        "active_seconds": "The time spent working on it, in seconds.",
        "submitted_at": "In UTC.",
    }
    | CREDIT
    | {
        "exclusion": (
            "`task` if an admin excluded this task alone, `person` if an admin excluded all of the annotator's work, "
            "`extra`, `outdated`, or empty."
        ),
        "assigned_by": "`plan`, `pool`, or `hand` if an admin assigned or reassigned it; empty if unknown.",
    },
)
def tasks(study: Study) -> Iterator[Row]:
    names = ("summary__book__key", "summary__system__name", "other_summary__system__name", "rater__name", "kind")
    order = [F(name).asc(nulls_first=True) for name in names]  # the same on both databases
    rows = study.tasks.by_people().with_outcome().order_by(*order, "pk")
    details = ("outcome", "exclusion_reason", "version", "active_seconds", "submitted_at", "exclusion", "assigned_by")
    for *row, submitted_at, exclusion, assigned_by in rows.values_list(*names, *details).iterator():
        yield *row, iso(submitted_at), exclusion, assigned_by


@table(
    "excluded_preferences",
    gettext_noop(
        "Like `preferences`, but for comparisons that were excluded or submitted too late. Their comments are rows "
        "with no winner."
    ),
    BOOK
    | _PERSON
    | {
        "criterion": "A criterion, or the name of a comment column in `comparisons`.",
        "system_a": "The system shown on the left.",
        "system_b": "The system shown on the right.",
        "winner": "The preferred system, or `tie`.",
        "reason": "The rater's own words.",
        "status": "`excluded` or `extra`.",
    },
    is_used=lambda study: study.tasks.filter(kind=Task.Kind.COMPARE).exclude(exclusion="").exists(),
)
def excluded_preferences(study: Study) -> Iterator[Row]:
    left_out = study.tasks.filter(kind=Task.Kind.COMPARE).exclude(exclusion="").with_outcome()
    related = left_out.select_related("rater", "summary__book", "summary__system", "other_summary__system")
    for task in related.prefetch_related("preferences").order_by("pk"):
        assert task.other_summary
        left, right = task.summary.system.name, task.other_summary.system.name
        winners = {Preference.Choice.LEFT.value: left, Preference.Choice.RIGHT.value: right}
        answers = [(one.criterion, winners.get(one.choice, "tie"), one.reason) for one in task.preferences.all()]
        answers += [(key, "", task.remarks[key]) for key in REMARKS if key in task.remarks]
        status = "extra" if task.exclusion == Task.Exclusion.EXTRA else "excluded"
        for criterion, winner, reason in answers:
            yield task.summary.book.key, task.rater.name, criterion, left, right, winner, reason, status


@table(
    "sample",
    gettext_noop("One row per book that was drawn for the random sample."),
    BOOK
    | {
        "draw": "1 if it was in the first draw, 2 if the first enlargement added it, and so on.",
        "drawn_at": "In UTC.",
        "seed": "The random seed of the sample.",
        "population": "How many books there were to draw from.",
        "systems": "A list of the systems that the sample is for now.",
    },
    holds_labels=False,
    is_used=lambda study: study.sample_draws.exists(),
)
def sample(study: Study) -> Iterator[Row]:
    earlier: set[str] = set()
    draws = list(study.sample_draws.all())
    systems = [system.name for system in draws[-1].systems.all()] if draws else []
    for number, draw in enumerate(draws, start=1):
        added = set(draw.books.values_list("key", flat=True)) - earlier
        earlier |= added
        for book in sorted(added):
            yield book, number, iso(draw.drawn_at), draw.seed, draw.population, systems


@table(
    "guidelines",
    gettext_noop("For each version of the guidelines, one row with their text and one row for each error type."),
    {
        "version": "The version's number, as in `tasks`.",
        "made_at": "In UTC.",
        "type": "The type's name; empty in the row of the guidelines.",
        "text": "The guidelines, or the type's definition.",
        "example": "The type's example.",
    },
    holds_labels=False,
)
def guidelines(study: Study) -> Iterator[Row]:
    for version in study.versions.all():
        about = version.number, iso(version.made_at)
        yield *about, "", version.guidelines, ""
        for error_type in version.types:
            yield *about, error_type["name"], error_type["definition"], error_type["example"]


@table(
    "consents",
    gettext_noop("One row per version of the consent text."),
    {
        "version": ("The version's number."),
        "made_at": "In UTC.",
        "text": "The consent text, in Markdown.",
        "workers": "How many workers agreed to it.",
    },
    holds_labels=False,
    is_used=_has_a_crowd,
)
def consents(study: Study) -> Iterator[Row]:
    for consent in Consent.objects.filter(crowd__study=study).order_by("version"):
        yield consent.version, iso(consent.made_at), consent.text, consent.workers.count()


@table(
    "workers",
    gettext_noop(
        "One row per crowd worker who joined through the entry link. No export includes their worker ids. In the "
        "browser, only admins can export it."
    ),
    _PERSON
    | {
        "consent_version": "As in `consents`.",
        "consented_at": "In UTC.",
        "qualification": (
            "`passed`, `failed` or `pending`; empty if the study has no qualification, or the worker did not reach it."
        ),
        "outcome": "`finished`, `screened_out` or `left`; empty until one of these happens.",
        "answers": "A list of the entry questions, each with the worker's answer.",
        "prolific_study": "The `STUDY_ID` in their link, if it had one.",
    },
    holds_labels=False,
    admins_only=True,
    is_used=_has_a_crowd,
)
def workers(study: Study) -> Iterator[Row]:
    for worker in Worker.objects.filter(crowd__study=study).select_related("rater", "consent").order_by("pk"):
        answers = [f"{question} {answer}" for question, answer in sorted(worker.answers.items()) if answer]
        consent = worker.consent.version, iso(worker.consented_at)
        yield worker.rater.name, *consent, worker.rater.qualification, worker.outcome, answers, worker.prolific_study


@table(
    "pay",
    gettext_noop(
        "One row per annotator who has opened a task, with their pay. In the browser, only admins can export it."
    ),
    _PERSON
    | {
        "tasks": "The number of submitted tasks, whether or not they count.",
        "active_hours": "The hours worked, including practice.",
        "earned": (
            "The amount earned, at the rate that applied when each task was started. For a worker with no rate, their "
            "share of the reward."
        ),
        "paid": "What was marked as paid, and a finished worker's reward.",
        "owed": "The amount that is still to be paid.",
        "hourly": "`paid` plus `owed`, divided by the active hours.",
    },
    holds_labels=False,
    admins_only=True,
    is_used=_pays,
)
def pay_table(study: Study) -> Iterator[Row]:
    for account in pay.accounts_of(study):
        amounts = (account.earned, account.paid, account.owed, account.hourly)
        numbers = [None if amount is None else float(amount) for amount in amounts]
        yield account.rater.name, account.tasks, round(account.hours, 3), *numbers
