"""A study in mid-course, at the usual size or ten times that. It is built alike on the release's code and today's."""

import random

from django.db import connection
from django.utils import timezone

from annotation.models import Annotation, Rater, Study, Task, Validation
from benchmarks.common import real_summaries
from benchmarks.moved import store_annotations
from scoring.judge.marks import JudgeMark, Judgement
from scoring.judge.verdicts import store_verdicts
from scoring.models import Grader
from summarization.models import Summary
from tests.builders import import_files, make_study, make_user

USUAL, LARGE = 100, 1000  # books
SYSTEMS = 5
BOOKS_PER_PERSON = 5
CONFUSING_SENTENCES = 6  # of each summary; a reader marks most of them, and one other
VALIDATED_SHARE = 0.1  # of the summaries
THRESHOLD = 0.3
JUDGE = "judge"


def make_live_study(books: int) -> Study:
    """Two people have read each summary, and so has a graded judge. A tenth is validated."""
    dice = random.Random(0)
    accounts = [make_user(f"person{number}") for number in range(books // BOOKS_PER_PERSON)]
    study = make_study(books=(), people=accounts)
    import_files(study, {f"system{number}.json": real_summaries(books) for number in range(SYSTEMS)})
    summaries = list(study.summaries.select_related("book").order_by("book", "system"))
    confusing = {summary: _some_sentences(dice, summary, CONFUSING_SENTENCES) for summary in summaries}
    people = list(study.members)
    teams = {summary.book_id: dice.sample(people, 3) for summary in summaries}  # two readers and a validator
    _add_readings(dice, study, confusing, teams)
    _add_judge(dice, study, confusing)
    _add_validations(dice, study, dice.sample(summaries, int(len(summaries) * VALIDATED_SHARE)), teams)
    analyze()
    return study


def analyze() -> None:
    """PostgreSQL would do so by itself within a minute."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def _some_sentences(dice: random.Random, summary: Summary, count: int) -> list[tuple[int, int]]:
    return [(start, end) for start, end in dice.choices(summary.sentences, k=count)]


def _submitted(study: Study, rater: Rater, summary: Summary, kind: str) -> Task:
    now = timezone.now()
    return Task(study=study, rater=rater, summary=summary, kind=kind, status=Task.Status.SUBMITTED, submitted_at=now)


def _add_readings(
    dice: random.Random, study: Study, confusing: dict[Summary, list[tuple[int, int]]], teams: dict[int, list[Rater]]
) -> None:
    types = list(study.error_types.values_list("pk", flat=True))
    tasks = []
    for summary in confusing:
        tasks += [_submitted(study, reader, summary, Task.Kind.ANNOTATE) for reader in teams[summary.book_id][:2]]
    annotations = []
    for task in Task.objects.bulk_create(tasks):
        spans = dice.sample(confusing[task.summary], 4) + _some_sentences(dice, task.summary, 1)
        for start, end in spans:
            quote = task.summary.text[start:end]
            annotation = Annotation(study=study, task=task, start=start, end=end, quote=quote, question="Who is she?")
            annotations.append((annotation, [dice.choice(types)]))
    store_annotations(annotations)


def _add_judge(dice: random.Random, study: Study, confusing: dict[Summary, list[tuple[int, int]]]) -> None:
    types = list(study.error_types.values_list("name", flat=True))
    judge = Rater.objects.create(study=study, name=JUDGE, source=Rater.Source.JUDGE)
    Grader.objects.create(rater=judge, threshold=THRESHOLD)
    judgements = {}
    for summary, spans in confusing.items():
        likely = [(span, dice.uniform(0.2, 0.95)) for span in spans[:4]]
        unlikely = [(span, dice.uniform(0.05, 0.4)) for span in _some_sentences(dice, summary, 2)]
        marks = [JudgeMark([span], "Why is that?", [dice.choice(types)], chance) for span, chance in likely + unlikely]
        judgements[summary] = Judgement(summary.sentences, marks).at(THRESHOLD)
    store_verdicts(judge, judgements)


def _add_validations(
    dice: random.Random, study: Study, summaries: list[Summary], teams: dict[int, list[Rater]]
) -> None:
    tasks = [_submitted(study, teams[summary.book_id][2], summary, Task.Kind.VALIDATE) for summary in summaries]
    validations = []
    for task in Task.objects.bulk_create(tasks):
        marks = Annotation.objects.filter(task__summary=task.summary, task__rater__source=Rater.Source.HUMAN)
        for annotation in marks.order_by("pk"):
            verdict = dice.choices(Validation.Verdict.values, weights=(7, 1, 2))[0]
            validations.append(Validation(task=task, annotation=annotation, verdict=verdict))
    Validation.objects.bulk_create(validations)
