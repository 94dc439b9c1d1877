"""A study, with its types, versions and raters."""

import secrets
from contextlib import AbstractContextManager
from itertools import count

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import OuterRef
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from annotation import raters
from annotation.protocols import PROTOCOLS, in_readers_language
from annotation.protocols.base import COHERENCE, Protocol
from summarization.common.access import MANAGE, RESEARCH, Person
from summarization.common.database import exclusively
from summarization.models import NAME_LENGTH, Book, Summary, System

AGREED = "agreed"  # the name of the rater that holds the agreed readings


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def is_barred(path: str = "") -> models.Q:
    """The rater at `path` is excluded, or has failed the practice."""
    is_excluded = ~models.Q(**{f"{path}exclusion_reason": ""})
    has_failed = models.Q(**{f"{path}qualification": Rater.Qualification.FAILED})
    return is_excluded | has_failed


def can_work(path: str = "") -> models.Q:
    """The rater at `path` is an active annotator of their study, and is not barred."""
    conditions = {f"{path}is_member": True, f"{path}user__is_active": True, f"{path}user__is_annotator": True}
    return models.Q(**conditions) & ~is_barred(path)


def is_the_same_book(path: str, outer: str) -> models.Q:
    """For a subquery. Two studies' books are one if they share their key, and their source or a summary."""
    outer_summaries = Summary.objects.filter(book=OuterRef(OuterRef(OuterRef(outer))))
    in_common = Summary.objects.filter(book=OuterRef(path), text__in=outer_summaries.values("text"))
    is_that_row = models.Q(**{path: OuterRef(outer)})
    has_its_source = models.Q(**{f"{path}__content__digest": OuterRef(f"{outer}__content__digest")})
    has_its_key = models.Q(**{f"{path}__key": OuterRef(f"{outer}__key")})
    return has_its_key & (is_that_row | has_its_source | models.Q(models.Exists(in_common)))


class Study(models.Model):
    """It holds every summary of its systems, but for the books that it leaves out."""

    class Status(models.TextChoices):
        DRAFT = "draft", pgettext_lazy("study status", "Draft")
        OPEN = "open", pgettext_lazy("study status", "Open")
        CLOSED = "closed", pgettext_lazy("study status", "Closed")

    class Grouping(models.TextChoices):
        TOGETHER = "together", _("All of a book’s summaries go to the same person")
        APART = "apart", _("A person gets at most one summary of a book")

    class Gate(models.TextChoices):
        NONE = "", _("Everyone who submits it")
        MARK = "mark", _("Those who reach the pass mark")
        HAND = "hand", _("Those whom an admin passes")

    class PayUnit(models.TextChoices):
        HOUR = "hour", _("an active hour")
        TASK = "task", _("a submitted task")

    name = models.CharField(max_length=NAME_LENGTH)
    slug = models.SlugField(unique=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    guidelines = models.TextField(
        blank=True, max_length=50_000, help_text=_("Markdown. Annotators see it on every task.")
    )
    credit = models.TextField(blank=True, help_text=_("Whose labels these are. Shown with results and exports."))
    seed = models.PositiveIntegerField(default=new_seed, help_text=_("The same seed gives the same plans."))
    systems = models.ManyToManyField(System, blank=True, related_name="studies")
    books_left_out = models.ManyToManyField(Book, blank=True, related_name="+")
    grouping = models.CharField(max_length=10, choices=Grouping, default=Grouping.TOGETHER)
    small_team = models.BooleanField(
        _("Small team: people may validate and compare a book that they annotate, once they have submitted it"),
        default=False,
    )
    # These two are empty until the data calls for them, or an admin sets them. See annotation.studies.blinding.
    widen_spans = models.BooleanField(
        _("Show validators whole sentences, so that people’s spans look like the judge’s"), null=True, blank=True
    )
    plain_summaries = models.BooleanField(
        _("Show annotators all summaries plain, so that bold type and headings give no system away"),
        null=True,
        blank=True,
    )
    require_practice = models.BooleanField(_("Require the practice tasks before real work"), default=False)
    decoys = models.BooleanField(_("Mix decoys into validation"), default=False)
    opened_at = models.DateTimeField(null=True, blank=True)
    split = models.JSONField(null=True, blank=True)  # see annotation.studies.parts
    is_sample = models.BooleanField(default=False)
    own_protocol = models.JSONField(default=dict, blank=True)  # empty for the paper's; see `protocol`
    shows_source = models.BooleanField(_("Show annotators the source of each of their tasks"), default=False)
    language = models.CharField(
        max_length=35,
        blank=True,
        help_text=_("Of its texts, its judges’ questions and its mails, as a code such as ko. Empty is English."),
    )
    version = models.PositiveIntegerField(default=0)  # the number of its latest `Version`
    pool_minutes = models.PositiveIntegerField(default=60)  # after which a task that is left alone goes back
    gate = models.CharField(_("who passes the practice"), max_length=10, choices=Gate, default=Gate.NONE, blank=True)
    pass_mark = models.PositiveSmallIntegerField(default=25, validators=[MaxValueValidator(100)])
    due_date = models.DateField(null=True, blank=True)
    pay_rate = models.DecimalField(
        max_digits=9, decimal_places=2, null=True, blank=True, validators=[MinValueValidator(0)]
    )
    pay_unit = models.CharField(
        pgettext_lazy("what a pay rate is for", "for"), max_length=10, choices=PayUnit, default=PayUnit.HOUR
    )
    currency = models.CharField(max_length=5, default="$")

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    def locked(self) -> AbstractContextManager[None]:
        """A transaction that waits for any other on this study, so that no rule is checked against stale rows."""
        return exclusively(self.lock_name)

    @property
    def lock_name(self) -> str:
        return f"study {self.pk}"

    def rater_for(self, user: Person) -> "Rater":
        """The person as a rater here, under a pseudonym that never changes. Lock the study first."""
        if rater := self.raters.filter(user=user.pk).first():
            return rater
        taken = set(self.raters.values_list("name", flat=True))
        names = (f"annotator-{number}" for number in count(1))
        return self.raters.create(user_id=user.pk, name=next(name for name in names if name not in taken))

    @property
    def pooled_kinds(self) -> set[str]:
        """The kinds of task that people draw for themselves."""
        return set(self.designs.filter(is_pooled=True).values_list("kind", flat=True))

    @property
    def protocol(self) -> Protocol:
        """Its types and guidelines are those that the study began with. Today's are in their own rows and field."""
        return Protocol.load(self.own_protocol) if self.own_protocol else PROTOCOLS[COHERENCE]

    @property
    def summaries(self) -> models.QuerySet[Summary]:
        return self.all_summaries.exclude(book__in=self.books_left_out.all())

    @property
    def all_summaries(self) -> models.QuerySet[Summary]:
        """With those of the books that it leaves out."""
        return Summary.objects.filter(system__studies=self)

    def has_the_book(self) -> models.Exists:
        """For tasks of other studies."""
        return models.Exists(self.all_summaries.filter(is_the_same_book("book", "summary__book")))

    @property
    def own_systems(self) -> models.QuerySet[System]:
        """Those that it holds, and those that were imported into it or made in it."""
        return System.objects.filter(models.Q(pk__in=self.systems.all()) | models.Q(study_slug=self.slug))

    @property
    def members(self) -> "models.QuerySet[Rater]":
        """The people who can work."""
        return self.raters.filter(can_work())

    @property
    def team(self) -> "models.QuerySet[Rater]":
        """The members who can be given work. Crowd workers only draw theirs."""
        return self.members.filter(user__is_worker=False)

    @property
    def imported_people(self) -> "models.QuerySet[Rater]":
        """Those who worked outside Plothole. One such name can stand for a whole team."""
        return self.raters.filter(source=Rater.Source.HUMAN, user=None, had_account=False)

    @property
    def judges(self) -> "models.QuerySet[Rater]":
        return self.raters.filter(source=Rater.Source.JUDGE)


class StudyRole(models.Model):
    """An admin or researcher of one study. Its annotators are its raters who are members."""

    class Role(models.TextChoices):
        ADMIN = "admin", _("admin")
        RESEARCHER = "researcher", _("researcher")

    BY_PERMISSION = {MANAGE: Role.ADMIN, RESEARCH: Role.RESEARCHER}

    study = models.ForeignKey(Study, models.CASCADE, related_name="roles")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="study_roles")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "user", "role"], name="each_role_once")]

    def __str__(self) -> str:
        return gettext("{role} of {study}").format(role=self.get_role_display(), study=self.study)


def studies_of(person: Person, *permissions: str) -> models.QuerySet[Study]:
    """Those in which they have one of the permissions."""
    if any(person.has_perm(permission) for permission in permissions):
        return Study.objects.all()
    roles = [StudyRole.BY_PERMISSION[permission] for permission in permissions]
    return Study.objects.filter(pk__in=StudyRole.objects.filter(user=person.pk, role__in=roles).values("study"))


class ErrorType(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="error_types")
    name = models.CharField(max_length=60)
    definition = models.TextField(max_length=1000)
    example = models.TextField(max_length=1000, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_type_per_name")]

    def __str__(self) -> str:
        return in_readers_language(self.name)


class Version(models.Model):
    """The guidelines and types, as people were shown them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    guidelines = models.TextField(blank=True)
    types = models.JSONField(default=list)  # of each, the name, definition and example
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return gettext("Version {number}").format(number=self.number)


class Rater(models.Model):
    """A person or a judge run in one study. A person's `name` is a pseudonym; imported people have no user."""

    class Source(models.TextChoices):
        HUMAN = raters.HUMAN, pgettext_lazy("kind of rater", "Human")
        JUDGE = raters.JUDGE, pgettext_lazy("kind of rater", "Judge")
        AGREED = "agreed", pgettext_lazy("kind of rater", "Agreed")  # what reviewers made of several people's readings

    class Qualification(models.TextChoices):
        PENDING = "pending", _("waits for a decision")
        PASSED = "passed", _("passed")
        FAILED = "failed", _("did not pass")

    study = models.ForeignKey(Study, models.PROTECT, related_name="raters")
    source = models.CharField(max_length=10, choices=Source, default=Source.HUMAN)
    name = models.CharField(max_length=NAME_LENGTH)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="raters")
    had_account = models.BooleanField(default=False)  # in the installation that the study's zip came from
    is_member = models.BooleanField(default=False)
    is_hidden = models.BooleanField(default=False)  # a judge that the results pages leave out
    exclusion_reason = models.TextField(blank=True)  # filled in while all of their work is left out
    qualification = models.CharField(max_length=10, choices=Qualification, blank=True)
    is_decided_by_hand = models.BooleanField(default=False)  # so no pass mark changes it

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_per_person"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def real_name(self) -> str:
        return str(self.user or self.name)
