"""Tables of what people and judges said."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q
from django.utils.translation import gettext_noop

from annotation.assignment.annotators import progress_of
from annotation.models import Label, Preference, Rater, Study, Task, Validation
from annotation.protocols.base import REMARKS
from plothole.exchange.exports.table import BOOK, CREDIT, RATER, SYSTEM, Row, iso, table
from scoring.analysis.evaluation import strictness
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import RaterKey, group_by
from scoring.judge.verdicts import load_judgements
from scoring.models import Grader
from scoring.report.analysis import Analysis
from summarization.common.database import in_batches
from summarization.models import Summary
from summarization.text.markup import quote_as_seen

_ABOUT_TASK = ("summary__book__key", "summary__system__name", "rater__source", "rater__name")
_SUBMITTED = {"submitted_at": "In UTC; empty for imported work that has no time."}
_PAIR = {"system_a": "The system shown on the left.", "system_b": "The system shown on the right."}
_PAIR_FIELDS = ("summary__system__name", "other_summary__system__name")


@table(
    "annotations",
    gettext_noop(
        "One row per annotation. A pair of spans is one row. A decoy (a false annotation that tests attention) is "
        "listed under the validator who saw it."
    ),
    {"annotation": "The annotation's id, which is the same in every export and in `validations`."}
    | BOOK
    | SYSTEM
    | RATER
    | {
        "start": (
            "Where the span starts in the summary's text, in code points from 0; empty if the quote was not found."
        ),
        "end": "Where the span ends (exclusive), so that `text[start:end] == quote`.",
        "quote": "The marked text as it is stored, with any Markdown.",
        "start_2": "Where the second span of a pair starts; empty for a single span.",
        "end_2": "Where the second span ends.",
        "quote_2": "The text of the second span.",
        "anchoring": (
            "How the quote was located: `exact`; `ambiguous` if an imported quote occurs several times, and the first "
            "was used; or `unlocated` if it was not found."
        ),
        "question": "For coherence, the question that the text leaves unanswered. For other protocols, what is wrong.",
        "types": "A list of error types.",
        "counted": "False if it is left out of scores.",
        "status": (
            "`counted`, or why not: `reopened`, `replaced`, `unmatched`, `practice`, `decoy`, `excluded`, or `extra` "
            "for work submitted after someone else had taken over the task."
        ),
    }
    | _SUBMITTED
    | CREDIT
    | {
        "severity": "One of the protocol's severity levels; empty if it has none.",
        "quote_as_seen": "The marked text as it was shown on the page, without Markdown.",
        "quote_2_as_seen": "The same for the second span.",
    },
)
def annotations(study: Study) -> Iterator[Row]:
    names = dict(study.error_types.values_list("pk", "name"))
    spans = ("start", "end", "quote", "start_2", "end_2", "quote_2")
    rows = study.annotations.with_status().values_list(
        "pk", "task", "public_id", "status", "severity", *spans, "anchoring", "question"
    )
    for batch in in_batches(rows.order_by("pk").iterator()):
        tasks = Task.objects.filter(pk__in={row[1] for row in batch})
        fields = tasks.values_list("pk", "summary", "submitted_at", *_ABOUT_TASK)
        about = {pk: (summary, iso(submitted_at), rest) for pk, summary, submitted_at, *rest in fields}
        texts = dict(Summary.objects.filter(pk__in=tasks.values("summary")).values_list("pk", "text"))
        types = defaultdict(list)
        labels = Label.objects.filter(annotation__in=[row[0] for row in batch])
        for pk, error_type in sorted(labels.values_list("annotation", "error_type")):
            types[pk].append(names[error_type])
        for pk, task, public_id, status, severity, *content in batch:
            summary, submitted_at, rater = about[task]
            seen = quote_as_seen(texts[summary], *content[:3]), quote_as_seen(texts[summary], *content[3:6])
            yield public_id, *rater, *content, types[pk], status == "counted", status, submitted_at, severity, *seen


@table(
    "evidence",
    gettext_noop("One row per passage of the source that an annotation gives as evidence."),
    {"annotation": "The annotation's id in `annotations`."}
    | BOOK
    | SYSTEM
    | RATER
    | {
        "source_start": (
            "Where the passage starts in the book's text, in code points from 0; empty if a judge's quote is not in "
            "the book."
        ),
        "source_end": "Where the passage ends (exclusive).",
        "source_quote": "The passage.",
    },
    is_used=lambda study: study.protocol.shows_source,
)
def evidence(study: Study) -> Iterator[Row]:
    about = (f"task__{field}" for field in _ABOUT_TASK)
    rows = study.annotations.exclude(evidence=[]).order_by("pk").values_list("public_id", *about, "evidence")
    for *row, passages in rows.iterator():
        for passage in passages:
            yield *row, passage["start"], passage["end"], passage["quote"]


@table(
    "readings",
    gettext_noop(
        "One row per reading (one rater's pass over one summary), even if the rater found no errors. Excluded "
        "readings are in `tasks`."
    ),
    BOOK
    | SYSTEM
    | RATER
    | {
        "failed_sentences": ("A list of the sentences, numbered from 1, on which a judge gave no verdict."),
        "active_seconds": "The time spent working on it, in seconds.",
    }
    | _SUBMITTED
    | CREDIT
    | {
        "source_shown": "How much of the source a judge saw, if any: `whole`, or `passages` found by a search.",
        "score": (
            "The percentage of the summary's sentences that overlap no annotation. Higher is better. Empty if a judge "
            "failed on every sentence."
        ),
        "weighted_errors": (
            "The sum of the annotations' severity weights. Lower is better. Empty if the protocol has no weights."
        ),
    },
    takes_analysis=True,
)
def readings(analysis: Analysis) -> Iterator[Row]:
    found = {(reading.summary, reading.rater): reading for reading in analysis.readings}
    tasks = analysis.study.tasks.readings().filter(**analysis.chosen)
    rows = tasks.values_list(*_ABOUT_TASK, "summary", "active_seconds", "submitted_at")
    for book, system, source, name, summary, seconds, submitted_at in sorted(rows):
        reading = found[summary, RaterKey(source, name)]
        failed = [index + 1 for index in sorted(reading.failed)]
        scores = (reading.score(), reading.weighted_errors) if reading.judged else (None, None)
        yield book, system, source, name, failed, seconds, iso(submitted_at), reading.source_shown, *scores


@table(
    "sentences",
    gettext_noop("One row per sentence and rater."),
    BOOK
    | SYSTEM
    | {
        "sentence": "The sentence's number, from 1.",
        "start": "Where the sentence starts in the summary, in code points from 0.",
        "end": "Where it ends (exclusive).",
        "text": "The sentence.",
    }
    | RATER
    | {
        "verdict": (
            "`confusing` if an annotation overlaps the sentence (in any protocol); `failed` if there is no verdict; "
            "otherwise `clean`."
        )
    }
    | CREDIT
    | {
        "probability": (
            "For a judge that gives probabilities, the highest one among the sentence's possible errors, from 0 to 1."
        )
    },
    takes_analysis=True,
)
def sentences(analysis: Analysis) -> Iterator[Row]:
    by_summary = group_by(analysis.readings, lambda reading: reading.summary)
    for batch in in_batches(sorted(by_summary), 200):
        for summary, text in Summary.objects.filter(pk__in=batch).order_by("pk").values_list("pk", "text"):
            for reading in by_summary[summary]:
                for index, (start, end) in enumerate(reading.sentences):
                    said = reading.verdict(index), reading.probability(index)
                    yield reading.book, reading.system, index + 1, start, end, text[start:end], *reading.rater, *said


@table(
    "marks",
    gettext_noop(
        "One row per possible error found by a judge that gives probabilities, including those under its threshold."
    ),
    BOOK
    | SYSTEM
    | {
        "rater": "The judge's name.",
        "start": "As in `annotations`.",
        "end": "Where it ends (exclusive).",
        "start_2": "Where the second span of a pair starts.",
        "end_2": "Where the second span ends.",
        "question": "For coherence, the question that the text leaves unanswered. For other protocols, what is wrong.",
        "types": "A list of error types.",
        "probability": "The judge's probability that this is an error, from 0 to 1.",
        "threshold": (
            "The probability from which an error counts as an annotation; empty if a calibration or an imported file "
            "decides that."
        ),
    }
    | CREDIT
    | {"severity": "As in `annotations`."},
)
def marks(study: Study) -> Iterator[Row]:
    for grader in Grader.objects.filter(rater__study=study).select_related("rater").order_by("rater__name"):
        for summary, judgement in load_judgements(grader.rater.tasks.all()):
            for spans, question, types, probability, _flags, severity, _evidence in judgement.marks:
                first, second, *_ = *spans, (None, None)
                about = summary.book.key, summary.system.name, grader.rater.name
                yield *about, *first, *second, question, types, probability, grader.threshold, severity


@table(
    "validations",
    gettext_noop("One row per verdict on an annotation."),
    {"annotation": "The annotation's id in `annotations`."}
    | BOOK
    | SYSTEM
    | {
        "source": "What kind of rater made the annotation: `human` or `judge`.",
        "rater": "Who made the annotation. A decoy has no author, and is listed under its validator.",
        "validator": "Who gave the verdict.",
        "verdict": "`agree`, `partial` or `disagree`.",
        "reasons": "A list of `not_about_span`, `answered`, `unimportant` and `other`.",
        "comment": "The validator's own words.",
        "counted": "False if it is left out of precision.",
        "status": "`counted`, or why not, as in `annotations`. The verdict itself can be `excluded` or `extra` too.",
    }
    | CREDIT
    | _SUBMITTED,
)
def validations(study: Study) -> Iterator[Row]:
    author = (f"annotation__task__{field}" for field in _ABOUT_TASK)
    given = Validation.objects.with_status().filter(task__study=study).order_by("annotation", "pk")
    answer = ("task__rater__name", "verdict", "reasons", "comment")
    rows = given.values_list("annotation__public_id", *author, *answer, "status", "task__submitted_at")
    for *row, status, submitted_at in rows.iterator():
        yield *row, status == "counted", status, iso(submitted_at)


@table(
    "preferences",
    gettext_noop("One row per pair of compared summaries, annotator and criterion."),
    BOOK
    | {"rater": "The annotator who made the choice."}
    | {"criterion": "One of the protocol's criteria. For coherence: `detail`, `structure`, `logic` or `overall`."}
    | _PAIR
    | {"winner": "The preferred system, or `tie`.", "reason": "The rater's own words."},
)
def preferences(study: Study) -> Iterator[Row]:
    counted = Preference.objects.in_results().filter(task__study=study)
    pair = [f"task__{field}" for field in _PAIR_FIELDS]
    rows = counted.values_list("task__summary__book__key", "task__rater__name", "criterion", *pair, "choice", "reason")
    for book, rater, criterion, left, right, choice, reason in sorted(rows):
        yield book, rater, criterion, left, right, {"a": left, "b": right}.get(choice, "tie"), reason


@table(
    "comparisons",
    gettext_noop("One row per pair of compared summaries and annotator, with the annotator's comments."),
    BOOK | {"rater": "The annotator who compared them."} | _PAIR | REMARKS,
)
def comparisons(study: Study) -> Iterator[Row]:
    tasks = study.tasks.in_results().filter(kind=Task.Kind.COMPARE)
    rows = tasks.values_list("summary__book__key", "rater__name", *_PAIR_FIELDS, "remarks")
    for *pair, remarks in sorted(rows, key=lambda row: row[:4]):
        yield *pair, *(remarks.get(key, "") for key in REMARKS)


@table(
    "people",
    gettext_noop(
        "One row per annotator, with their hours and the quality of their work. An imported annotator has a row only "
        "if their strictness is known. In the browser, only admins can export it."
    ),
    {
        "rater": "The annotator's pseudonym.",
        "done": "The number of submitted tasks, not counting practice.",
        "left": "The number of unfinished tasks.",
        "active_hours": "Time worked on all their tasks, practice included and idle time left out.",
        "annotations_per_summary": "The mean number of annotations that they made per summary.",
        "precision": "The percentage of verdicts on their annotations that fully or partly agree. Higher is better.",
        "decoys": "How many decoys they gave a verdict on.",
        "decoys_passed": "How many of those decoys they correctly rejected.",
        "too_fast": "Tasks submitted faster than 600 words a minute.",
        "strictness": "How many points below the average annotator they score the same summaries; empty if unknown.",
    },
    holds_labels=False,
    admins_only=True,
)
def people(study: Study) -> Iterator[Row]:
    known = strictness(load_readings(study, with_types=False, rater__source=Rater.Source.HUMAN))
    raters = study.raters.filter(Q(user__isnull=False) | Q(name__in=known), source=Rater.Source.HUMAN)
    for s in progress_of(study, raters):
        name, hours = s.rater.name, round(s.hours, 3)
        quality = s.per_summary, s.precision, s.decoys, s.decoys_passed, s.too_fast
        yield name, s.done, s.left, hours, *quality, known.get(name)
