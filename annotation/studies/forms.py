from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotation.models import ErrorType, Rater, Study
from annotation.models.studies import studies_of
from annotation.protocols import PROTOCOLS, in_readers_language
from annotation.protocols.base import COHERENCE, Protocol
from annotation.protocols.files import MAX_BYTES, MAX_ERROR_TYPES, MOST_WEIGHT, read_protocol
from annotation.studies.blinding import BLINDING_SETTINGS
from annotation.studies.contents import systems_on_offer
from annotation.studies.parts import BOOK_FIELDS, BookChoice
from summarization.common.access import MANAGE, Person, may_use_library
from summarization.common.edits import EditsOnly, EditsOnlyForm
from summarization.common.folding import Folding
from summarization.common.web import LanguageField, LinesField
from summarization.errors import Refused
from summarization.models import System


class SystemsField(forms.ModelMultipleChoiceField):
    study_slug = ""  # whose systems need no study beside their name

    def label_from_instance(self, system: Any) -> str:
        return system.name_in(self.study_slug)


class SystemsForm(forms.Form):
    systems = SystemsField(
        System.objects.all(),
        label=_("Systems"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_(
            "The study includes all summaries by these systems, including those that are made later. "
            "If you choose a system of another study, this study gets a copy."
        ),
    )


class ContentsForm(SystemsForm):
    shown = forms.CharField(required=False, widget=forms.HiddenInput)  # the ids of those that the page had ticked

    def __init__(self, study: Study, person: Person, data: Any) -> None:
        self.held = list(study.systems.all())
        shown = " ".join(str(system.pk) for system in self.held)
        super().__init__(data, initial={"systems": self.held, "shown": shown})
        self.fields["systems"].queryset = systems_on_offer(study, person)  # type: ignore[attr-defined]
        if not may_use_library(person):
            self.fields["systems"].help_text = ""
        self.fields["systems"].study_slug = study.slug  # type: ignore[attr-defined]

    def edits(self) -> tuple[list[System], list[System]]:
        """What was ticked and unticked, so that a page left open takes out no system that has joined since."""
        ticked = self.cleaned_data["systems"]
        shown = self.data.get("shown", self.initial["shown"]).split()
        added = [system for system in ticked if str(system.pk) not in shown]
        removed = [system for system in self.held if str(system.pk) in shown and system not in ticked]
        return added, removed


def _protocol_choices() -> list[tuple[str, str]]:
    return [
        (name, f"{in_readers_language(name).capitalize()}: {in_readers_language(protocol.judges)}")
        for name, protocol in PROTOCOLS.items()
    ]


class ProtocolForm(forms.Form):
    protocol = forms.ChoiceField(
        label=_("What to check"),
        choices=_protocol_choices,
        initial=COHERENCE,
        required=False,
        widget=forms.RadioSelect,
        help_text=_("For faithfulness and translation, annotators see the source text beside each task."),
    )
    protocol_file = forms.FileField(
        label=_("Protocol file"),
        required=False,
        help_text=_("Your own guidelines and error types. The file is used in place of the choice above."),
    )

    def clean_protocol_file(self) -> Protocol | None:
        file = self.cleaned_data["protocol_file"]
        try:
            return read_protocol(file.read(MAX_BYTES + 1)) if file else None
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def chosen_protocol(self) -> Protocol:
        return self.cleaned_data["protocol_file"] or PROTOCOLS[self.cleaned_data["protocol"] or COHERENCE]


class BuiltInTextsForm(EditsOnlyForm):
    """Shows built-in texts translated. One that comes back unchanged stays as stored, and so in every language."""

    built_in_fields: tuple[str, ...] = ()

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        initial = super().get_initial_for_field(field, field_name)
        return in_readers_language(initial) if field_name in self.built_in_fields else initial

    def clean(self) -> None:
        super().clean()
        for name in self.built_in_fields:
            if name in self.cleaned_data and name not in self.changed_data:
                self.cleaned_data[name] = self.initial[name]


class StudySettingsForm(Folding, BuiltInTextsForm):
    built_in_fields = ("guidelines",)
    folded = {"grouping", "small_team", "widen_spans", "plain_summaries", "decoys", "seed", "credit"}

    class Meta:
        model = Study
        fields = [
            "name",
            "guidelines",
            "grouping",
            "small_team",
            "widen_spans",
            "plain_summaries",
            "require_practice",
            "decoys",
            "shows_source",
            "language",
            "seed",
            "credit",
        ]
        labels = {
            "name": _("Name"),
            "guidelines": _("Guidelines"),
            "grouping": _("How a book’s summaries are assigned"),
            "small_team": _("Small team"),
            "widen_spans": _("Show validators whole sentences, so that they cannot tell annotators from a judge"),
            "plain_summaries": _("Hide bold type and headings, so that annotators cannot recognize a system"),
            "language": _("Language"),
            "seed": _("Seed"),
            "credit": _("Credit"),
        }
        help_texts = {
            "guidelines": _("Annotators can open these on every task. You can use Markdown."),
            "small_team": _(
                "Annotators may validate and compare a book that they annotated, once they have submitted."
            ),
            "decoys": _("A decoy is a question taken from another book. An attentive validator disagrees with it."),
            "language": _("A code such as ko, for the texts, the judge’s questions and emails. Empty means English."),
            "seed": _("The starting number for random choices. The same seed gives the same plans."),
            "credit": _("Who made the annotations, if they were imported. It is shown with results and exports."),
        }
        widgets = {"credit": forms.Textarea({"rows": 2}), "grouping": forms.RadioSelect}
        field_classes = {
            "guidelines": LinesField,
            "credit": LinesField,
            "language": LanguageField,
            "widen_spans": forms.BooleanField,
            "plain_summaries": forms.BooleanField,
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in BLINDING_SETTINGS:
            if getattr(self.instance, name) is None:
                self.fields[name].help_text = _("Plothole turns this on automatically when the study needs it.")


class ErrorTypeForm(BuiltInTextsForm):
    built_in_fields = ("definition", "example")

    class Meta:
        model = ErrorType
        fields = ["name", "definition", "example"]
        labels = {"name": _("Name"), "definition": _("Definition"), "example": _("Example")}
        widgets = {"definition": forms.Textarea({"rows": 2}), "example": forms.Textarea({"rows": 2})}

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        others = self.instance.study.error_types.exclude(pk=self.instance.pk).values_list("name", flat=True)
        if set(name) & set(",;|"):
            raise forms.ValidationError(_("A name cannot contain , ; or |, because these separate types in files."))
        if name.casefold() in map(str.casefold, others):
            raise forms.ValidationError(_("The study already has a type of that name."))
        if len(others) >= MAX_ERROR_TYPES:
            raise forms.ValidationError(_("A study has at most {most} types.").format(most=MAX_ERROR_TYPES))
        return name


class StudyForm(forms.Form):
    """A form whose choices come from one study."""

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.study = study
        self.initial = self.remembered() | dict(self.initial)
        for name, choices in self.choices().items():
            self.fields[name].queryset = choices  # type: ignore[attr-defined]

    def choices(self) -> dict[str, Any]:
        return {}

    def remembered(self) -> dict[str, Any]:
        """What the study last used."""
        return {}


class WeightsForm(EditsOnly, StudyForm):
    """A field for each severity."""

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(study, *args, **kwargs)
        for name in study.protocol.severities:
            self.fields[name] = forms.FloatField(label=in_readers_language(name), min_value=0, max_value=MOST_WEIGHT)
        self.track_edits()

    def remembered(self) -> dict[str, Any]:
        return dict(self.study.protocol.weights)


class BookChoiceForm(forms.Form):
    part = forms.ChoiceField(
        label=pgettext_lazy("dev or test", "Part"),
        choices=[
            ("", _("Dev and test")),
            ("dev", pgettext_lazy("dev or test", "Dev")),
            ("test", pgettext_lazy("dev or test", "Test")),
        ],
        required=False,
    )
    books = forms.CharField(
        label=_("Only these books"), required=False, help_text=_("Their keys, with commas between them.")
    )
    limit = forms.IntegerField(
        label=_("At most this many books"),
        required=False,
        min_value=1,
        help_text=_("They are drawn at random, with the study’s seed."),
    )

    def book_choice(self) -> BookChoice:
        return BookChoice.parse({name: str(self.cleaned_data[name] or "") for name in BOOK_FIELDS})


class SplitForm(forms.Form):
    dev_share = forms.IntegerField(label=_("Percent in dev"), initial=50, min_value=1, max_value=99)
    seed = forms.IntegerField(label=_("Seed"), min_value=0, max_value=1_000_000_000)


class MembersForm(StudyForm):
    people: forms.ModelMultipleChoiceField = forms.ModelMultipleChoiceField(
        None, widget=forms.CheckboxSelectMultiple, label=_("Annotators to add")
    )

    def __init__(self, study: Study, admin: Person, data: Any) -> None:
        self.admin = admin
        super().__init__(study, data)

    def choices(self) -> dict[str, Any]:
        annotators = get_user_model().objects.filter(is_active=True, is_annotator=True, is_worker=False)
        if not self.admin.has_perm(MANAGE):
            known = Rater.objects.filter(study__in=studies_of(self.admin, MANAGE))
            annotators = annotators.filter(pk__in=known.values("user"))
        return {"people": annotators.exclude(raters__in=self.study.raters.filter(is_member=True))}
