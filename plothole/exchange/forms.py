import hashlib
from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from annotation.models import EVERYONE, Study
from annotation.models.labels import STATUS_LABELS
from annotation.protocols import in_readers_language
from annotation.studies.forms import BookChoiceForm
from plothole.exchange.exports import EXPORTS, REPORT_KINDS
from plothole.exchange.exports.formats import WRITERS
from plothole.exchange.exports.selection import FILTERS, Selection, filter_options
from plothole.exchange.imports.batch import ImportOptions, Questions
from plothole.exchange.imports.source_column import LABEL, TEXT
from plothole.exchange.imports.verdicts import VerdictOptions
from scoring.judge.forms import threshold_field
from summarization.common.folding import Folding
from summarization.common.options import options_from
from summarization.common.web import EncodingField, FilesField, LanguageField
from summarization.text.cleaning import storable
from summarization.text.decoding import MAX_FILE_BYTES, MEGABYTE

_FILTER_LABELS = {
    "system": gettext_lazy("System"),
    "rater": gettext_lazy("Rater"),
    "source": pgettext_lazy("of labels", "Source"),
    "type": gettext_lazy("Type"),
    "status": gettext_lazy("Status"),
}
_SOURCE_MEANINGS = [
    ("", gettext_lazy("Decide from its values, or ask me")),
    (TEXT, gettext_lazy("The book’s text")),
    (LABEL, gettext_lazy("A label, such as where the summary is from")),
]
_OPTION_LABELS = {
    ("rater", EVERYONE): pgettext_lazy("export filter", "humans"),
    ("source", "human"): pgettext_lazy("export filter", "human"),
    ("source", "judge"): pgettext_lazy("export filter", "judge"),
    ("source", "agreed"): pgettext_lazy("export filter", "agreed"),
}


def _option_label(name: str, value: str) -> str:
    if name == "status":
        return str(STATUS_LABELS[value])
    if name == "type":
        return in_readers_language(value)
    return str(_OPTION_LABELS.get((name, value), value))


class LabelsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        return [storable(label) for label in value or [] if label]


class ExportForm(BookChoiceForm):
    table = forms.ChoiceField(label=gettext_lazy("Table"), choices=[(name, name) for name in EXPORTS])
    format = forms.ChoiceField(
        label=gettext_lazy("Format"),
        choices=[(kind, kind.upper().replace("JSONL", "JSON Lines")) for kind in WRITERS],
        required=False,
    )
    report_format = forms.ChoiceField(
        label=gettext_lazy("Report format"), choices=[(kind, kind) for kind in REPORT_KINDS], required=False
    )
    labels = LabelsField(required=False)
    names = forms.BooleanField(label=gettext_lazy("Real names in place of pseudonyms"), required=False)

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.study = study
        for name, options in filter_options(study).items():
            choices = [("", _("All")), *((value, _option_label(name, value)) for value in options)]
            self.fields[name] = forms.ChoiceField(label=_FILTER_LABELS[name], choices=choices, required=False)

    @property
    def filters(self) -> list[forms.BoundField]:
        return [self[name] for name in FILTERS]

    def selection(self) -> Selection:
        data = self.cleaned_data
        filters = {name: data[name] for name in FILTERS if data[name]}
        return Selection(self.study, filters, names=data["names"], books=self.book_choice(), labels=data["labels"])


class ImportForm(Folding, forms.Form):
    folded = {"system", "rater", "missing_books", "language", "encoding", "add_types"}

    # These two stay hidden until `ask` finds that the files need them.
    system_columns = LabelsField(
        label=gettext_lazy("Columns that are systems"),
        required=False,
        help_text=gettext_lazy("Each holds one system’s summaries. Short values in other columns are kept as labels."),
    )
    source_column = forms.ChoiceField(
        label=gettext_lazy("The column ‘source’ holds"),
        required=False,
        widget=forms.HiddenInput,
        choices=_SOURCE_MEANINGS,
    )
    uploads = FilesField(
        label=gettext_lazy("Files"),
        required=False,
        help_text=format_lazy(
            gettext_lazy("Up to {size} MB and 1,000 files at a time. Put more files in a zip."),
            size=MAX_FILE_BYTES // MEGABYTE,
        ),
    )
    kept = forms.UUIDField(required=False, widget=forms.HiddenInput)
    system = forms.CharField(
        label=gettext_lazy("System"),
        required=False,
        max_length=200,
        help_text=gettext_lazy("For files that do not name their system. By default, the file’s name is used."),
    )
    study = forms.ModelChoiceField(
        Study.objects.all(),
        label=gettext_lazy("Into the study"),
        required=False,
        to_field_name="slug",
        empty_label=gettext_lazy("A new study"),
    )
    new_study = forms.CharField(
        label=gettext_lazy("Name of the new study"),
        required=False,
        max_length=200,
        help_text=gettext_lazy("Enter a name to import into a new study. A zip from Plothole brings its own name."),
    )
    rater = forms.CharField(
        label=gettext_lazy("Annotator"),
        required=False,
        max_length=100,
        help_text=gettext_lazy("The annotator’s name, for annotations that do not give one."),
    )
    missing_books = forms.ChoiceField(
        label=gettext_lazy("Summaries that have no annotation in the file"),
        required=False,
        choices=[
            ("", gettext_lazy("Ask me if there are any")),
            ("clean", gettext_lazy("Were read and found clean")),
            ("unread", gettext_lazy("Were not read")),
        ],
    )

    language = LanguageField(
        label=gettext_lazy("Language of the summaries"),
        required=False,
        max_length=35,
        help_text=gettext_lazy("A code such as de, if not English."),
    )
    encoding = EncodingField()
    add_types = forms.BooleanField(label=gettext_lazy("Add missing error types to the study"), required=False)

    def ask(self, questions: Questions) -> None:
        if questions.columns:
            ticks = [(title, title) for title in questions.columns]
            self.fields["system_columns"].widget = forms.CheckboxSelectMultiple(choices=ticks)
        if questions.about_source:
            self.fields["source_column"].widget = forms.Select(choices=_SOURCE_MEANINGS)
        if questions.about_missing_readings:
            self.order_fields(["missing_books"])  # right under the question
            self.folded = set(self.folded) - {"missing_books"}

    def options(self) -> ImportOptions:
        return options_from(ImportOptions, self.cleaned_data)

    def chosen_study(self) -> Study | None:
        """A name that was typed means a new study, whatever the list shows."""
        return None if self.cleaned_data["new_study"] else self.cleaned_data["study"]

    def fingerprint(self) -> str:
        """Of all that a preview depends on."""
        settings = self.options(), self.data.get("study"), self.cleaned_data.get("new_study")
        return hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]


class StudyImportForm(ImportForm):
    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        self.only_study = study
        del self.fields["study"], self.fields["new_study"]

    def chosen_study(self) -> Study:
        return self.only_study


class VerdictsForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File"),
        help_text=gettext_lazy(
            "A CSV, TSV, XLSX, JSON or JSON Lines file. It needs the columns book and system, either sentence "
            "(counted from 1) or start and end, and either verdict or probability. "
            "The columns text, question and types are optional."
        ),
    )
    name = forms.CharField(label=gettext_lazy("Name of the judge"), max_length=100)
    threshold = threshold_field(
        gettext_lazy("Leave it empty to use the file’s verdicts. For a file with only probabilities, it is 0.3."),
        label=gettext_lazy("Threshold"),
        required=False,
    )
    system = forms.CharField(
        label=gettext_lazy("System"), required=False, max_length=200, help_text=gettext_lazy("For rows that name none.")
    )
    true_means = forms.ChoiceField(
        label=gettext_lazy("A verdict of yes, true or 1 means"),
        required=False,
        choices=[
            ("", gettext_lazy("Ask me if there are any")),
            ("confusing", gettext_lazy("The sentence has a problem (confusing)")),
            ("clean", gettext_lazy("The sentence is fine (clean)")),
        ],
    )
    missing_are_clean = forms.BooleanField(
        label=gettext_lazy("Sentences that the file leaves out of a summary are clean"),
        required=False,
        help_text=gettext_lazy("Otherwise they count as failed, and stay out of the score."),
    )
    encoding = EncodingField()

    def options(self) -> VerdictOptions:
        return options_from(VerdictOptions, self.cleaned_data)
