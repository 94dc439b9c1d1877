"""The designs that a study has applied, its random sample, and its pool."""

from django.db import models
from django.utils import timezone

from annotation.models.studies import Rater, Study
from annotation.models.tasks import kinds_of_task
from summarization.models import Book, Summary, System


class AppliedDesign(models.Model):
    """One that is in force. `annotation.planning.designs` reads and writes these."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="designs")
    kind = models.CharField(max_length=10, choices=kinds_of_task)
    people_each = models.PositiveSmallIntegerField()  # for a summary, an annotation or a pair
    # Of the summaries to annotate twice or to validate, or of the books to compare or check.
    share = models.FloatField()
    is_pooled = models.BooleanField(default=False)

    # Validation
    validates_people = models.BooleanField(default=False)
    judges = models.ManyToManyField(Rater, blank=True, related_name="+")
    is_ongoing = models.BooleanField(default=False)  # so it is applied to later submissions too

    # Comparison
    system_a = models.ForeignKey(System, models.SET_NULL, null=True, blank=True, related_name="+")
    system_b = models.ForeignKey(System, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.kind} in {self.study}"


class SampleDraw(models.Model):
    """A study's random sample, as first drawn or after an enlargement. The latest is in force."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="sample_draws")
    seed = models.PositiveIntegerField()
    systems = models.ManyToManyField(System, related_name="+")
    books = models.ManyToManyField(Book, related_name="+")  # those of the earlier draws too
    practice_books = models.ManyToManyField(Book, related_name="+")  # at the time, so they could not be drawn
    population = models.PositiveIntegerField()  # how many books there were to draw from
    drawn_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Sample of {self.study}"

    @property
    def summaries(self) -> models.QuerySet[Summary]:
        return self.study.summaries.filter(book__in=self.books.all(), system__in=self.systems.all())


class PoolEntry(models.Model):
    """A summary to annotate or a pair to compare, and by how many. It stays when they have been found."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="pool_entries", db_index=False)
    kind = models.CharField(max_length=10, choices=kinds_of_task)
    summary = models.ForeignKey(Summary, models.CASCADE, related_name="+")
    other_summary = models.ForeignKey(Summary, models.CASCADE, null=True, blank=True, related_name="+")
    wanted = models.PositiveSmallIntegerField()
    position = models.IntegerField()

    class Meta:
        indexes = [
            # All that a draw asks of an entry.
            models.Index(
                fields=["study", "kind", "summary", "other_summary", "wanted", "position"], name="pool_of_kind"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.summary}"
