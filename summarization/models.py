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
from summarization.methods import METHODS, hierarchical
from summarization.text.scripts import script_of

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

NAME_LENGTH = 200


def method_choices() -> list[tuple[str, str]]:
    return [(name, gettext(method.LABEL)) for name, method in METHODS.items()]


class Book(models.Model):
    """A book. Its text is empty when only summaries of it were imported."""

    key = models.CharField(max_length=NAME_LENGTH, unique=True)
    title = models.CharField(max_length=500, blank=True)
    author = models.CharField(max_length=500, blank=True)
    language = models.CharField(max_length=35, blank=True)
    words = models.PositiveIntegerField(default=0)
    is_sample = models.BooleanField(default=False)

    class Meta:
        ordering = ["key"]

    def __str__(self) -> str:
        return self.title or self.key

    def get_absolute_url(self) -> str:
        return reverse("book", args=[self.pk])


class BookText(models.Model):
    """Kept apart from `Book`, so that no list or join drags a megabyte along."""

    book = models.OneToOneField(Book, models.CASCADE, primary_key=True, related_name="content")
    digest = models.CharField(max_length=64, unique=True)
    left_out = models.JSONField(default=list, blank=True)
    text = models.TextField()

    def __str__(self) -> str:
        return gettext("Text of {book}").format(book=self.book)


class System(models.Model):
    """A way of making summaries: method, model, settings and prompts, frozen under a name."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    method = models.CharField(max_length=20, choices=method_choices, blank=True)
    model = models.CharField(max_length=NAME_LENGTH, blank=True)
    settings = models.JSONField(default=dict, blank=True)  # empty for imported summaries
    prompts = models.JSONField(default=dict, blank=True)
    is_sample = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("system", args=[self.pk])

    @property
    def steps_title(self) -> str:
        return gettext(METHODS.get(self.method, hierarchical).STEPS_TITLE)


class Summary(models.Model):
    """Its text and sentences never change: annotations point into them."""

    class Flaw(models.TextChoices):
        OVER_LIMIT = "over_limit", _("Over its length limit")
        CUT_OFF = "cut_off", _("Cut off")
        FLAWED_STEP = "flawed_step", _("An earlier step was too long or cut off")

    book = models.ForeignKey(Book, models.PROTECT, related_name="summaries", db_index=False)
    system = models.ForeignKey(System, models.PROTECT, related_name="summaries")
    words = models.PositiveIntegerField()
    reading_words = models.PositiveIntegerField(null=True, blank=True)  # in English words; if empty, as `words`
    flaw = models.CharField(max_length=20, choices=Flaw, blank=True)
    language = models.CharField(max_length=35, blank=True)  # if empty, it is split as English
    sentences = models.JSONField()  # [start, end] in code points
    text = models.TextField()

    class Meta:
        verbose_name_plural = "summaries"
        constraints = [models.UniqueConstraint(fields=["book", "system"], name="one_summary_per_book_and_system")]

    def __str__(self) -> str:
        return gettext("{book} by {system}").format(book=self.book, system=self.system)

    def get_absolute_url(self) -> str:
        return reverse("summary", args=[self.pk])

    @property
    def lang(self) -> str:
        """For its element on a page."""
        return self.language or script_of(self.text) or "en"


class SummaryLabel(models.Model):
    """An extra column of an imported table, such as a genre. Results can be kept to the summaries that have it."""

    summary = models.ForeignKey(Summary, models.CASCADE, related_name="labels", db_index=False)
    name = models.CharField(max_length=NAME_LENGTH)
    value = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["summary", "name"], name="one_value_per_label")]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


class Step(models.Model):
    """One node of a summary's merge tree, or one moment of its update timeline."""

    summary = models.ForeignKey(Summary, models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    name = models.CharField(max_length=50)
    level = models.PositiveSmallIntegerField(default=0)
    sources = models.JSONField(default=list, blank=True)
    flaw = models.CharField(max_length=20, choices=Summary.Flaw, blank=True)
    text = models.TextField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["summary", "position"], name="one_step_per_position")]

    def __str__(self) -> str:
        return self.name


class Prompt(models.Model):
    """An edited prompt, which new systems use in place of the built-in one."""

    name = models.CharField(max_length=50, unique=True)
    template = models.TextField()

    def __str__(self) -> str:
        return self.name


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
    """Summarizing or judging one system. Starting the same work again resumes this row."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        WAITING = "waiting", _("Waiting for a batch")
        DONE = "done", pgettext_lazy("state of a run", "Done")
        FAILED = "failed", _("Done, with failures")
        STOPPED = "stopped", _("Stopped")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (Status.QUEUED, Status.RUNNING, Status.WAITING)

    job = models.CharField(max_length=20)  # a key of settings.RUN_JOBS
    scope = models.CharField(max_length=50, blank=True)  # tells a job's runs on one system apart
    system = models.ForeignKey(System, models.PROTECT, related_name="runs")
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
        constraints = [models.UniqueConstraint(fields=["job", "scope", "system"], name="one_run_per_piece_of_work")]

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
