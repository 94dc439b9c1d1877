"""A study's entry link, the workers who came through it, and what people were paid."""

import secrets
from datetime import datetime

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from annotation.models.studies import Rater, Study

_AT_LEAST_ONE = [MinValueValidator(1), MaxValueValidator(100_000)]
_CODE = [RegexValidator(r"^[A-Za-z0-9-]+\Z", _("A code has letters, digits and hyphens only."))]


def new_token() -> str:
    return secrets.token_urlsafe(18)


def new_code() -> str:
    return secrets.token_hex(4).upper()


class Crowd(models.Model):
    class IfShort(models.TextChoices):
        FULL = "full", _("They get the completion code, and so the full reward")
        PART = "part", _("They get no completion code, and you pay for their part by a bonus")

    study = models.OneToOneField(Study, models.CASCADE, related_name="crowd")
    token = models.CharField(max_length=40, unique=True, default=new_token)
    is_on = models.BooleanField(default=True)
    questions = models.TextField(
        _("questions about the worker"),
        blank=True,
        max_length=3000,
        help_text=_("One a line. Nobody has to answer them."),
    )
    tasks_each = models.PositiveIntegerField(
        _("tasks for each worker"), default=2, validators=_AT_LEAST_ONE, help_text=_("A change holds for newcomers.")
    )
    if_short = models.CharField(
        _("if the pool runs out before a worker has done that many"),
        max_length=10,
        choices=IfShort,
        default=IfShort.FULL,
        help_text=_("A change holds for newcomers, who are told before they agree."),
    )
    most_workers = models.PositiveIntegerField(_("most workers"), default=200, validators=_AT_LEAST_ONE)
    most_per_address = models.PositiveIntegerField(
        _("most entries from one network address in ten minutes"),
        default=50,
        validators=_AT_LEAST_ONE,
        help_text=_("A class in one room often shares an address."),
    )
    finished_code = models.CharField(_("completion code"), max_length=40, default=new_code, validators=_CODE)
    screened_out_code = models.CharField(_("code for screened out"), max_length=40, default=new_code, validators=_CODE)
    no_consent_code = models.CharField(_("code for no consent"), max_length=40, default=new_code, validators=_CODE)
    reward = models.DecimalField(
        _("reward for finishing"),
        max_digits=9,
        decimal_places=2,
        default=0,
        validators=[MinValueValidator(0)],
        help_text=_(
            "What Prolific pays for the completion code. It is taken off a worker’s bonus. "
            "If you change it later, those who have entered keep the earlier amount, unless that was 0."
        ),
    )

    def __str__(self) -> str:
        return f"Entry to {self.study}"

    def get_absolute_url(self) -> str:
        return reverse("crowd-entry", args=[self.token])

    @property
    def consent(self) -> "Consent":
        return self.consents.latest("version")


class Consent(models.Model):
    crowd = models.ForeignKey(Crowd, models.CASCADE, related_name="consents")
    version = models.PositiveIntegerField()
    text = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crowd", "version"], name="one_consent_per_version")]

    def __str__(self) -> str:
        return gettext("Consent, version {number}").format(number=self.version)


class Worker(models.Model):
    class Outcome(models.TextChoices):
        FINISHED = "finished", _("finished")
        SCREENED_OUT = "screened_out", _("screened out")
        LEFT = "left", pgettext_lazy("a worker", "left")

    crowd = models.ForeignKey(Crowd, models.CASCADE, related_name="workers")
    rater = models.OneToOneField(Rater, models.CASCADE, related_name="worker")
    outside_id = models.CharField(max_length=64)  # personal data: it stands in no export and no log
    is_from_prolific = models.BooleanField(default=False)
    prolific_study = models.CharField(max_length=64, blank=True)  # its STUDY_ID, within which a bonus is paid
    consent = models.ForeignKey(Consent, models.RESTRICT, related_name="workers")
    consented_at = models.DateTimeField(default=timezone.now)
    answers = models.JSONField(default=dict, blank=True)  # by question
    entered_by = models.CharField(max_length=64)  # the form submission, so that its repeat gets the session too
    address = models.CharField(max_length=64)  # hashed, for the throttle
    # The terms on which they entered
    tasks_wanted = models.PositiveIntegerField(default=1)
    if_short = models.CharField(max_length=10, choices=Crowd.IfShort, default=Crowd.IfShort.FULL)
    reward = models.DecimalField(max_digits=9, decimal_places=2, default=0)

    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    code = models.CharField(max_length=40, blank=True)  # that they were given. Someone who leaves real work gets none

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crowd", "outside_id"], name="one_worker_per_id")]

    def __str__(self) -> str:
        return self.rater.name

    @property
    def has_finished(self) -> bool:
        return self.outcome == self.Outcome.FINISHED

    def believable_seconds(self, reported: int, last_active: datetime | None) -> int:
        """Their own browser reports the time, which cannot be more than has passed."""
        if last_active is None:
            return reported
        passed = round((last_active - self.consented_at).total_seconds())
        return min(reported, max(0, passed))


class Payment(models.Model):
    """What an admin marked as paid. Those marked together have the same time."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="payments")
    amount = models.DecimalField(max_digits=12, decimal_places=2)
    paid_at = models.DateTimeField()
    replaces_reward = models.BooleanField(default=False)  # paid to a worker who had not finished

    def __str__(self) -> str:
        return f"{self.amount} to {self.rater}"
