"""The models that can be called, runs, and the ledger of their calls."""

from dataclasses import fields
from typing import TYPE_CHECKING

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Concat
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome
from summarization.models.library import NAME_LENGTH, Book, System

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def _price(label: "StrOrPromise") -> "models.FloatField[float | None, float | None]":
    return models.FloatField(label, null=True, blank=True, validators=[MinValueValidator(0)])


class Provider(models.Model):
    """A model that runs may call. It names the variable that holds its key, and never holds the key."""

    class Kind(models.TextChoices):
        OPENAI = "openai", _("OpenAI, or a compatible server")
        ANTHROPIC = "anthropic", "Anthropic"

    kind = models.CharField("API", max_length=20, choices=Kind, default=Kind.OPENAI)
    model = models.CharField(max_length=NAME_LENGTH, help_text=_("As the provider spells it."))
    base_url = models.CharField(
        _("base URL"),
        max_length=500,
        blank=True,
        validators=[
            RegexValidator(
                r"\Ahttps?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[\w./~%:@+-]*)?\Z",
                _("Give an http or https address, without a password or a query."),
            )
        ],
        help_text=_("Only for another server, such as http://127.0.0.1:8080/v1."),
    )
    key_variable = models.CharField(
        max_length=100,
        blank=True,
        # The suffix keeps this from being pointed at DATABASE_URL or the secret key.
        validators=[RegexValidator(r"\A[A-Z][A-Z0-9_]*_API_KEY\Z", _("Give a variable's name that ends in _API_KEY."))],
        help_text=_(
            "The environment variable that holds the key. If empty: OPENAI_API_KEY or ANTHROPIC_API_KEY "
            "for the provider itself, and no key for another server."
        ),
    )
    context_window = models.PositiveIntegerField(
        default=8192, validators=[MinValueValidator(256), MaxValueValidator(100_000_000)], help_text=_("In tokens.")
    )
    concurrency = models.PositiveIntegerField(
        default=4,
        validators=[MinValueValidator(1), MaxValueValidator(256)],
        help_text=_("Calls at once to this address, over all runs and workers."),
    )
    input_price = _price(_("input price, $ per million tokens"))
    cached_price = _price(_("cached input price"))
    output_price = _price(_("output price"))

    class Meta:
        ordering = ["model", "base_url"]
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "base_url", "model"],
                name="one_provider_per_model",
                violation_error_message=_("This model is already set up at this address."),
            )
        ]

    def __str__(self) -> str:
        return gettext("{model} at {address}").format(model=self.model, address=self.endpoint.address)

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(**{field.name: getattr(self, field.name) for field in fields(Endpoint)})


class Run(models.Model):
    """Work with a model, usually on one system. Starting the same work again resumes this row."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        WAITING = "waiting", _("Waiting for a batch")
        DONE = "done", pgettext_lazy("state of a run", "Done")
        FAILED = "failed", _("Done, with failures")
        STOPPED = "stopped", _("Stopped")
        CANCELLED = "cancelled", _("Cancelled")

    WRITING_JOBS = ("summarize", "revise")
    ACTIVE = (Status.QUEUED, Status.RUNNING, Status.WAITING)

    job = models.CharField(max_length=20)  # a key of settings.RUN_JOBS
    scope = models.CharField(max_length=50, blank=True)  # tells a job's runs on one system apart
    system = models.ForeignKey(System, models.PROTECT, null=True, blank=True, related_name="runs")
    title = models.CharField(max_length=500)
    arguments = models.JSONField(default=dict, blank=True)
    endpoint = models.JSONField()
    budget = models.FloatField(null=True, blank=True)
    spent = models.FloatField(default=0)  # with all that may have been billed
    reserved = models.FloatField(default=0)  # the part of it that is for direct calls which are out
    provider = models.ForeignKey(Provider, models.SET_NULL, null=True, blank=True, related_name="+")
    batching = models.JSONField(null=True, blank=True)  # none for direct calls; see summarization.runs.batching
    language = models.CharField(max_length=10, blank=True)  # of whoever started it, for its messages
    is_cancelling = models.BooleanField(default=False)  # a batch must be cancelled at the provider first

    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED, db_index=True)
    message = models.TextField(blank=True)
    failures = models.JSONField(default=dict, blank=True)  # book key to reason
    steps_done = models.PositiveIntegerField(default=0)
    steps_total = models.PositiveIntegerField(default=0)
    seconds_left = models.PositiveIntegerField(null=True, blank=True)
    started_at = models.DateTimeField(default=timezone.now)

    # The claim of the one process that may work on the run, and its share of the address's concurrency.
    lease = models.CharField(max_length=32, blank=True)
    heartbeat = models.DateTimeField(null=True, blank=True)
    address = models.CharField(max_length=500)
    slots = models.PositiveIntegerField(default=0)
    paused_until = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-started_at", "-pk"]
        constraints = [
            models.UniqueConstraint(fields=["job", "scope", "system"], name="one_run_per_piece_of_work"),
            models.UniqueConstraint(fields=["job", "scope"], condition=models.Q(system=None), name="one_run_per_scope"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def unconfirmed(self) -> float:
        """The part of `spent` that is booked at the highest price, as no bill for it is known."""
        unknown = self.calls.filter(outcome__in=["error", "pending"], input_tokens=0)
        return self.reserved + unknown.aggregate(total=models.Sum("cost", default=0.0))["total"]


class Batch(models.Model):
    """Calls that are with a provider's batch API. It is stored before it is sent, and deleted once it is collected."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="batches")
    token = models.CharField(max_length=32, unique=True)
    remote_id = models.CharField(max_length=200, blank=True)  # empty until the provider has confirmed it
    base_url = models.CharField(max_length=500, blank=True)
    requests = models.JSONField()  # by call: what reading its result needs of its request
    sent_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.remote_id or self.token


class SharedText(models.Model):
    """A part of a prompt that many calls begin with."""

    digest = models.CharField(max_length=64, unique=True)
    text = models.TextField()

    def __str__(self) -> str:
        return self.text[:80]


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
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.FloatField(null=True, blank=True)
    made_at = models.DateTimeField(default=timezone.now)
    reply = models.TextField(blank=True)
    opening = _shared_text()
    context = _shared_text()
    own_text = models.TextField(db_column="request")  # the rest of the request

    objects = CallManager()

    class Meta:
        indexes = [models.Index(fields=["run", "book", "step"], name="calls_by_step")]

    def __str__(self) -> str:
        return gettext("{step}, attempt {attempt}").format(step=self.step, attempt=self.attempt)

    @property
    def outcome_label(self) -> str:
        return Outcome(self.outcome).label

    @cached_property
    def request(self) -> str:
        """The whole prompt. Queries have it under this name too."""
        return "".join(part.text for part in (self.opening, self.context) if part) + self.own_text
