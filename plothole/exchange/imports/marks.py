"""Giving imported judges their probabilities back, from the marks table."""

from collections import Counter, defaultdict

from django.utils.translation import gettext as _

from annotation.models import Rater
from annotation.studies.annotations import check_span
from plothole.exchange.imports.batch import Batch
from plothole.exchange.imports.error_types import known_severity
from plothole.exchange.imports.tasks import Tasks
from scoring.judge.marks import JudgeMark, Judgement
from scoring.judge.verdicts import build_grading
from scoring.models import Grader, Grading
from summarization.errors import Refused


def store_marks(batch: Batch, tasks: Tasks, added: Counter[str]) -> None:
    """A reading that has its probabilities already keeps them."""
    marks: dict[Rater, dict[int, list[JudgeMark]]] = defaultdict(lambda: defaultdict(list))
    thresholds = {}
    levels = tasks.study.protocol.severities
    read = set(tasks.study.tasks.readings().values_list("rater", "summary")) if batch.marks else set()
    for record in batch.marks:
        with batch.at(record.where):
            if summary := tasks.summary(record.summary):
                rater = tasks.rater(record.rater)
                if (rater.pk, summary.pk) not in read:
                    problem = _(
                        "{rater} has not read this summary. Import the readings first, or together with this file."
                    )
                    raise Refused(problem.format(rater=rater))
                for start, end in record.mark.spans:
                    check_span(summary.text, start, end, summary.text[start:end])
                severity = known_severity(record.mark.severity, levels)
                marks[rater][summary.pk].append(record.mark._replace(severity=severity))
                thresholds[rater] = record.threshold
    if batch.bundle:  # it also has the judges that marked nothing
        with_probabilities = [name for name, record in batch.bundle.raters.items() if record.grader]
        for grader in Grader.objects.filter(rater__study=tasks.study, rater__name__in=with_probabilities):
            marks.setdefault(grader.rater, defaultdict(list))
    type_ids = dict(tasks.study.error_types.values_list("name", "pk"))
    for rater, by_summary in marks.items():
        Grader.objects.get_or_create(rater=rater, defaults={"threshold": thresholds.get(rater)})
        gradings = []
        ungraded = rater.tasks.readings().filter(grading=None)
        for task in ungraded.select_related("summary").prefetch_related("failed_sentences"):
            failures = {failed.sentence: failed.reason for failed in task.failed_sentences.all()}
            judgement = Judgement(task.summary.sentences, by_summary[task.summary_id], failures)
            gradings.append(build_grading(task, judgement, type_ids))
            added["marks"] += len(judgement.marks)
        Grading.objects.bulk_create(gradings, batch_size=500)
