from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.assignment.starting import takes_a_budget
from annotation.models import Study
from annotation.studies.forms import ProtocolForm, SystemsForm
from plothole.accounts.forms import InviteForm
from summarization.common.access import RESEARCH, Person
from summarization.common.folding import Folding
from summarization.common.web import FilesField, LanguageField
from summarization.models import System


class NewStudyForm(Folding, SystemsForm, ProtocolForm):
    field_order = ["name", "protocol", "uploads", "language", "systems"]
    folded = {"systems", "protocol_file"}

    name = forms.CharField(label=_("Name of the study"), max_length=200)
    uploads = FilesField(
        label=_("Spreadsheet of summaries or translations"),
        required=False,
        help_text=_(
            "A CSV or Excel file with the columns <code>book</code>, <code>system</code> and <code>summary</code>. "
            "For faithfulness and translation, put the source text in a column <code>book_text</code>, or also "
            "choose one text file for each book, named after it. "
            "For several languages, add a column <code>language</code>. You can also add the file later."
        ),
    )
    language = LanguageField(
        label=_("Language of the texts"),
        required=False,
        max_length=35,
        help_text=_("A code, such as ko or de. Leave it empty for English, or if the file has several languages."),
    )

    def __init__(self, person: Person, *args: Any) -> None:
        super().__init__(*args)
        self.fields["systems"].label = _("Systems that are already in Plothole")
        if not System.objects.exists():
            self.fields["systems"].widget = forms.MultipleHiddenInput()
        if not person.has_perm(RESEARCH):
            del self.fields["uploads"]
            self.folded = {"protocol_file"}


class StartForm(InviteForm):
    """Its button says who annotates: a crowd, the people in the list, or the admin alone."""

    hours = forms.IntegerField(
        label=_("Budget, in hours of reading"),
        required=False,
        min_value=1,
        max_value=1_000_000,
        help_text=_("Leave it empty to have everything read. With fewer hours, Plothole draws the books at random."),
    )

    use_required_attribute = False  # the browser would ask a crowd for names

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.is_for_a_crowd = "crowd" in self.data
        self.is_for_oneself = "myself" in self.data
        del self.fields["roles"], self.fields["study"]
        self.fields["people"].required = not (self.is_for_a_crowd or self.is_for_oneself)
        self.fields["people"].label = _("Their names or email addresses, one on each line")
        self.fields["people"].help_text = ""
        if not takes_a_budget(study) and not self.data.get("hours"):  # hours from an old page are refused, not dropped
            del self.fields["hours"]

    def clean_people(self) -> str:
        if self.cleaned_data["people"] and not self.fields["people"].required:
            raise forms.ValidationError(_("To invite these people, use the button below. Otherwise, empty this list."))
        return self.cleaned_data["people"]
