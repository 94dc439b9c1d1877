from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.models import Study
from plothole.accounts import throttle
from plothole.accounts.links import digest_of
from plothole.accounts.models import ROLE_LABELS, User
from plothole.accounts.name_lists import parse_people
from plothole.accounts.people import role_gains
from summarization.common.access import Person
from summarization.common.edits import EditsOnlyForm
from summarization.errors import Refused


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": gettext_lazy("That name and password do not match.")
    }

    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "").lower()[:254]
        address = self.request.META.get("REMOTE_ADDR", "")[:64] if self.request else ""
        if not throttle.admit_attempt(username, address):
            raise forms.ValidationError(_("Too many attempts. Wait 15 minutes, or ask an admin for a new link."))
        data = super().clean()
        if self.get_user():
            throttle.forgive(username)
        return data


class JoinForm(forms.Form):
    password = forms.CharField(
        label=gettext_lazy("Choose a password"),
        strip=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[validate_password],
        help_text=gettext_lazy("At least 10 characters."),
    )

    def __init__(self, data: Any, *, needs_password: bool) -> None:
        super().__init__(data)
        if not needs_password:
            del self.fields["password"]


class RoleGainsBox(forms.CheckboxInput):
    def __init__(self, question: str) -> None:
        super().__init__(check_test=lambda _value: False)
        self.question = question

    def format_value(self, value: Any) -> str:
        return self.question


class InviteForm(forms.Form):
    people = forms.CharField(
        label=gettext_lazy("Who to invite"),
        widget=forms.Textarea({"rows": 6}),
        help_text=gettext_lazy(
            "Write one person on each line: an email address, a name with an address, or just a user name. "
            "Someone who was invited before and has no password yet gets a new link, and the old link stops working."
        ),
    )
    roles = forms.MultipleChoiceField(
        label=gettext_lazy("Roles"),
        choices=[(role, capfirst(label)) for role, label in ROLE_LABELS.items()],
        initial=["annotator"],
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy(
            "An admin assigns tasks and pays people. A researcher imports, runs judges and reads the results. "
            "To let someone run a study alone, select Admin and Researcher."
        ),
    )
    study = forms.ModelChoiceField(
        Study.objects.all(),
        label=gettext_lazy("Where the roles apply"),
        required=False,
        to_field_name="slug",
        empty_label=gettext_lazy("In the whole installation"),
        help_text=gettext_lazy(
            "A role in the whole installation opens every study. To give someone only their own study, "
            "create it first and choose it here. An annotator sees only their own tasks."
        ),
    )
    agreed_gains = forms.CharField(
        label=gettext_lazy("They are the same people: give their accounts these roles"),
        required=False,
        widget=forms.HiddenInput,
    )

    def checked_people(self, roles: Collection[str], study: Study | None, actor: Person) -> list[User]:
        """Refuses to give existing accounts new roles, until the admin has agreed to just these gains."""
        listed = parse_people(self.cleaned_data["people"])
        gains = role_gains(listed, roles, study, actor)
        question = digest_of(" ".join(gains))
        if gains and self.cleaned_data["agreed_gains"] != question:
            self.fields["agreed_gains"].widget = RoleGainsBox(question)
            raise Refused(*gains, _("If you mean someone else, use another name. Otherwise select the box below."))
        return listed


class PersonForm(EditsOnlyForm):
    class Meta:
        model = User
        fields = ["name", "email", "is_admin", "is_researcher", "is_annotator", "is_active"]
        labels = {"name": gettext_lazy("Name")}
