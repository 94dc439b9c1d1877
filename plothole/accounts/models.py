from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotation.models import Study, StudyRole
from summarization.common.access import ANNOTATE, ANY_STUDY, MANAGE, RESEARCH

ROLES = {"admin": "is_admin", "researcher": "is_researcher", "annotator": "is_annotator"}
ROLE_LABELS = {"admin": _("admin"), "researcher": _("researcher"), "annotator": _("annotator")}
_ROLE_FOR = {MANAGE: "is_admin", RESEARCH: "is_researcher", ANNOTATE: "is_annotator"}


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username=(username or "").lower())

    def create_superuser(self, username: str, password: str | None = None) -> "User":
        user = User(username=username.lower(), **dict.fromkeys(ROLES.values(), True))
        user.set_password(password)
        user.save()
        return user


class User(AbstractBaseUser):
    """People are deactivated, never deleted: their work points to them."""

    username = models.CharField(_("mail address or user name"), max_length=254, unique=True)  # in lower case
    name = models.CharField(max_length=150, blank=True)
    email = models.EmailField(_("mail address"), blank=True)
    is_active = models.BooleanField(
        pgettext_lazy("account", "active"),
        default=True,
        help_text=_("Turn it off to end their access and keep their work."),
    )
    is_admin = models.BooleanField(_("admin"), default=False, help_text=_("Manages accounts, models and every study."))
    is_researcher = models.BooleanField(
        _("researcher"), default=False, help_text=_("Manages the library, and every study’s runs, results and exports.")
    )
    is_annotator = models.BooleanField(_("annotator"), default=False, help_text=_("Sees their own tasks."))
    is_worker = models.BooleanField(default=False, editable=False)  # came by an entry link, and has no password
    sessions_ended = models.PositiveIntegerField(default=0, editable=False)  # how many times

    objects = UserManager()
    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]

    def __str__(self) -> str:
        return self.name or self.username

    @property
    def roles(self) -> list[str]:
        return [role for role, field in ROLES.items() if getattr(self, field)]

    @property
    def role_labels(self) -> list[str]:
        everywhere = [str(ROLE_LABELS[role]) for role in self.roles]
        return everywhere + [str(role) for role in self._roles_in_studies]

    @property
    def is_staff(self) -> bool:
        return self.is_admin

    def get_session_auth_hash(self) -> str:
        """Django signs out every session that holds another value."""
        by_password = super().get_session_auth_hash()
        return f"{by_password}-{self.sessions_ended}" if self.sessions_ended else by_password

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        """Roles stand in for permissions, which spares each request two queries. Any other is the admin site's."""
        if not self.is_active:
            return False
        if getattr(self, _ROLE_FOR.get(perm, "is_admin")):
            return True
        if obj is None or perm not in StudyRole.BY_PERMISSION:
            return False
        studies = {held.study_id for held in self._roles_in_studies if held.role == StudyRole.BY_PERMISSION[perm]}
        return bool(studies) if obj is ANY_STUDY else obj.pk in studies

    @cached_property
    def _roles_in_studies(self) -> list[StudyRole]:
        return list(self.study_roles.all())

    def has_module_perms(self, app_label: str) -> bool:
        return self.has_perm(MANAGE)


class SignInLink(models.Model):
    """A one-time link. Only its hash is kept."""

    user = models.OneToOneField(User, models.CASCADE, related_name="link")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    study = models.ForeignKey(Study, models.SET_NULL, null=True, blank=True, related_name="+")  # that invited them
    needs_password = models.BooleanField(default=True)
    used_by = models.CharField(max_length=64, blank=True)  # the form submission, for the second half of a double click

    def __str__(self) -> str:
        return f"Link for {self.user}"


class SignInAttempt(models.Model):
    """One that has failed, or has not succeeded yet."""

    username = models.CharField(max_length=254)
    address = models.CharField(max_length=64)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.username} from {self.address}"


class FormReceipt(models.Model):
    """A form submission that was taken. See `plothole.accounts.repeats`."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    is_finished = models.BooleanField(default=False)
    location = models.TextField(blank=True)  # where it led; empty for a page that shows a secret
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Receipt for {self.user}"
