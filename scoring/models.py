from django.db import models
from django.utils.translation import gettext as _

from annotation.models import Rater, Study, Task
from summarization.models import NAME_LENGTH, Book, Summary, System


def mode_choices() -> list[tuple[str, str]]:
    """Only for a released migration, which names it. The modes are in `scoring.judge.kinds`."""
    return []


class Judge(models.Model):
    """What a judge run was frozen with. Its verdicts are its rater's tasks and annotations, as a person's are."""

    rater = models.OneToOneField(Rater, models.CASCADE, primary_key=True, related_name="judge")
    model = models.CharField(max_length=NAME_LENGTH)
    mode = models.CharField(max_length=10)
    temperature = models.FloatField(null=True, blank=True)
    effort = models.CharField(max_length=20, blank=True)
    template = models.TextField()
    is_custom = models.BooleanField(default=False)  # a user's template
    type_ids = models.JSONField()  # by the names that the prompt uses
    example_books = models.ManyToManyField(Book, blank=True, related_name="+")  # not judged: it has seen the answers

    def __str__(self) -> str:
        return self.rater.name

    @property
    def threshold(self) -> float | None:
        return self.rater.grader.threshold if hasattr(self.rater, "grader") else None


class Grader(models.Model):
    """A judge that has probabilities. One with a source takes them from that judge, and follows it as it reads on."""

    rater = models.OneToOneField(Rater, models.CASCADE, primary_key=True, related_name="grader")
    threshold = models.FloatField(null=True, blank=True)  # none if a calibration or an imported file draws the line
    source = models.ForeignKey(Rater, models.CASCADE, null=True, blank=True, related_name="followers")
    calibration = models.JSONField(null=True, blank=True)  # see scoring.stats.calibration
    fitted_to = models.JSONField(null=True, blank=True)  # see scoring.analysis.calibrations

    def __str__(self) -> str:
        return self.rater.name


class Grading(models.Model):
    """All that a grader said of one summary. The marks that it flags are annotations too."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="grading")
    probabilities = models.JSONField()  # for each sentence; null for a failed one
    marks = models.JSONField()  # each has spans, question, types (their ids) and probability

    WRITTEN_AHEAD_OF = "task"  # see summarization.common.large_writes

    def __str__(self) -> str:
        return f"Grading of {self.task}"


class FailedSentence(models.Model):
    """A sentence with no verdict. Any other in a judged summary is confusing if it is annotated, else clean."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="failed_sentences", db_index=False)
    sentence = models.PositiveIntegerField()  # from 0
    reason = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "sentence"], name="one_failure_per_sentence")]

    def __str__(self) -> str:
        return _("Sentence {number}: {reason}").format(number=self.sentence + 1, reason=self.reason)


class MendCount(models.Model):
    """How often a kind of slip was met in the replies about one summary."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="mends", db_index=False)
    attempts = models.PositiveIntegerField()  # as a failed sentence's, which tells a retry from a replay
    kind = models.CharField(max_length=20)  # see scoring.judge.mending
    count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "attempts", "kind"], name="one_count_per_mend")]

    def __str__(self) -> str:
        return f"{self.kind}: {self.count}"


class TextMeasure(models.Model):
    """Figures of a summary that are slow to work out. A missing row is worked out again."""

    summary = models.OneToOneField(Summary, models.CASCADE, primary_key=True, related_name="measure")
    tokens = models.PositiveIntegerField(null=True)  # none without the tokenizer file
    repeated_trigrams = models.FloatField(null=True)
    novel_trigrams = models.FloatField(null=True)
    had_book = models.BooleanField()

    def __str__(self) -> str:
        return f"Measures of {self.summary}"


class Revision(models.Model):
    """One summary that a system revises. It has copies, so it stays whole if the judge goes or the split changes."""

    system = models.ForeignKey(System, models.CASCADE, related_name="revisions", db_index=False)
    original = models.ForeignKey(Summary, models.PROTECT, related_name="+")
    study = models.ForeignKey(Study, models.SET_NULL, null=True, blank=True, related_name="+")
    judge_name = models.CharField(max_length=NAME_LENGTH)
    tuned_to = models.CharField(max_length=NAME_LENGTH)  # the label that its result gets; see scoring.analysis.tuning
    sentences = models.JSONField(default=list)  # the original's, by which the questions and changes count
    questions = models.JSONField()  # these three are as in summarization.methods.revise
    answers = models.JSONField(default=list, blank=True)
    changes = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "original"], name="one_revision_per_summary")]

    def __str__(self) -> str:
        return f"Revision of {self.original}"


class ImportedFact(models.Model):
    """What a study's zip said of its past, where the rows behind it did not travel. See scoring.report.history."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imported_facts")
    kind = models.CharField(max_length=30)
    book = models.CharField(max_length=NAME_LENGTH, blank=True)  # its key
    system = models.CharField(max_length=NAME_LENGTH, blank=True)  # its name
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, blank=True, related_name="+")
    subject = models.TextField(blank=True)
    text = models.TextField(blank=True)
    amount = models.FloatField()

    def __str__(self) -> str:
        return f"{self.kind}: {self.amount}"
