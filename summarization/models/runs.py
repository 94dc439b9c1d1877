"""The models that can be called, runs, and their batches."""

from typing import TYPE_CHECKING

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from summarization.llm.endpoint import Endpoint
from summarization.models.library import NAME_LENGTH, System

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
        null=True,
        blank=True,
        validators=[MinValueValidator(256), MaxValueValidator(100_000_000)],
        help_text=_("In tokens. If empty, the server is asked. OpenAI does not say, so enter it for their models."),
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

    @classmethod
    def of(cls, endpoint: Endpoint) -> "Provider | None":
        return cls.objects.filter(kind=endpoint.kind, model=endpoint.model, base_url=endpoint.base_url).first()

    @property
    def endpoint(self) -> Endpoint:
        names = [field.name for field in self._meta.fields if not field.primary_key]
        return Endpoint(**{name: getattr(self, name) for name in names})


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
    provider = models.ForeignKey(Provider, models.SET_NULL, null=True, blank=True, related_name="+")
    provider_window = models.PositiveIntegerField(null=True, blank=True)  # as last seen, to tell when it is changed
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
    def listed_model(self) -> Provider | None:
        """Its entry under Models, which may have been added after it began."""
        return self.provider or Provider.of(Endpoint(**self.endpoint))

    @property
    def spent(self) -> float:
        """With all that may have been billed."""
        return self.calls.all().total_cost()

    @property
    def confirmed(self) -> float:
        return self.calls.filter(booked_input=0).total_cost()

    @property
    def unconfirmed(self) -> float:
        """The part of `spent` that is booked at the highest price, as no bill for it is known."""
        return self.calls.filter(booked_input__gt=0).total_cost()


class Batch(models.Model):
    """Calls that are with a provider's batch API. It is stored before it is sent, and deleted once it is collected."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="batches")
    token = models.CharField(max_length=32, unique=True)
    remote_id = models.CharField(max_length=200, blank=True)  # empty until the provider has confirmed it
    is_cancelled = models.BooleanField(default=False)  # the provider is told at the next look
    problem = models.TextField(blank=True)  # why it could not be collected at the last try
    endpoint = models.JSONField(default=dict)  # that it was sent to
    requests = models.JSONField()  # by call: what reading its result needs of its request
    sent_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.remote_id or self.token


class BatchFile(models.Model):
    """A batch's requests or results, as a file at the provider. Once it has no batch, it is to be deleted there."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="files")
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, blank=True, related_name="files")
    endpoint = models.JSONField()
    name = models.CharField(max_length=200, blank=True)  # by which an upload is found if its answer was lost
    remote_id = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return self.remote_id or self.name
