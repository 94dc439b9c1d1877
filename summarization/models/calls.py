"""The ledger of calls."""

from django.db import models
from django.db.models.functions import Concat
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext

from summarization.llm.endpoint import BATCH_DISCOUNT, Endpoint
from summarization.llm.messages import Outcome, Reply
from summarization.models.library import NAME_LENGTH, Book
from summarization.models.runs import Run

TOKEN_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "booked_input", "booked_output")


class SharedText(models.Model):
    """A part of a prompt that many calls begin with."""

    digest = models.CharField(max_length=64, unique=True)
    text = models.TextField()

    def __str__(self) -> str:
        return self.text[:80]


class CallQuerySet(models.QuerySet["Call"]):
    def total_cost(self) -> float:
        return self.aggregate(total=models.Sum("cost", default=0.0))["total"]

    def cost_at(self, endpoint: Endpoint) -> float:
        """What they come to at its prices."""
        sums = [models.Sum(name) for name in TOKEN_COUNTS]
        total = 0.0
        for is_batched, *counts in self.order_by().values_list("is_batched").annotate(*sums):
            together = Call(is_batched=is_batched, **dict(zip(TOKEN_COUNTS, counts, strict=True)))
            total += together.cost_at(endpoint) or 0
        return total

    def usable(self) -> "CallQuerySet":
        """Those that a run would build on, with those in a batch that is out."""
        has_text = models.Q(outcome__in=[Outcome.OK, Outcome.CUT_OFF]) & ~models.Q(reply="")
        return self.filter(has_text | models.Q(outcome=Outcome.PENDING), replay_key__isnull=False)


class CallManager(models.Manager["Call"]):
    def get_queryset(self) -> models.QuerySet["Call"]:
        whole = Concat("opening__text", "context__text", "own_text", output_field=models.TextField())
        return super().get_queryset().annotate(request=whole)  # type: ignore[no-redef]


def _shared_text() -> "models.ForeignKey[SharedText | None, SharedText | None]":
    return models.ForeignKey(SharedText, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)


class Call(models.Model):
    """The ledger: every call to a model. A run resumes by replaying the answered ones."""

    run = models.ForeignKey(Run, models.PROTECT, null=True, blank=True, related_name="calls", db_index=False)
    book = models.ForeignKey(Book, models.PROTECT, null=True, blank=True, related_name="calls")
    step = models.CharField(max_length=50)
    attempt = models.PositiveIntegerField(default=1)
    model = models.CharField(max_length=NAME_LENGTH)
    outcome = models.CharField(max_length=20)
    replay_key = models.CharField(max_length=64, null=True, blank=True, unique=True)  # none for an error
    input_tokens = models.PositiveIntegerField(default=0)
    cached_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    # The most that it may be billed for, as long as the server has not said.
    booked_input = models.PositiveIntegerField(default=0)
    booked_output = models.PositiveIntegerField(default=0)
    is_batched = models.BooleanField(default=False)
    cost = models.FloatField(null=True, blank=True)  # follows from the counts above and the prices
    counted_tokens = models.PositiveIntegerField(default=0)  # the input, by our own count
    effort = models.CharField(max_length=20, blank=True)
    temperature = models.FloatField(null=True, blank=True)  # as it was sent
    temperature_refused = models.BooleanField(default=False)  # one was asked for, and the server takes none
    made_at = models.DateTimeField(default=timezone.now)
    reply = models.TextField(blank=True)
    opening = _shared_text()
    context = _shared_text()
    own_text = models.TextField(db_column="request")  # the rest of the request

    objects = CallManager.from_queryset(CallQuerySet)()

    class Meta:
        indexes = [
            models.Index(fields=["run", "book", "step"], name="calls_by_step"),
            models.Index(fields=["run", "booked_input", "cost"], name="costs_by_run"),
            models.Index(fields=["model", "id"], condition=models.Q(counted_tokens__gt=0), name="calls_by_model"),
        ]

    def __str__(self) -> str:
        return gettext("{step}, attempt {attempt}").format(step=self.step, attempt=self.attempt)

    def cost_at(self, endpoint: Endpoint) -> float | None:
        """None without prices, and for a call that is not billed."""
        usage = Reply(
            "",
            input_tokens=self.input_tokens + self.booked_input,
            cached_tokens=self.cached_tokens,
            cache_write_tokens=self.cache_write_tokens + self.booked_input,
            output_tokens=self.output_tokens + self.booked_output,
        )
        cost = endpoint.cost(usage)
        if cost is None or not (usage.input_tokens or usage.output_tokens):
            return None
        return cost * BATCH_DISCOUNT if self.is_batched else cost

    @property
    def outcome_label(self) -> str:
        return Outcome(self.outcome).label

    @cached_property
    def request(self) -> str:
        """The whole prompt. Queries have it under this name too."""
        return "".join(part.text for part in (self.opening, self.context) if part) + self.own_text
