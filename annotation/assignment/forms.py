"""The forms that plan a study's tasks, one for each kind, draw its sample, and name or remind a person."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotation.assignment.sample import SampleRequest, Unit, readings_planned
from annotation.models import Study
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.checking import CoverageDesign
from annotation.planning.designs import annotation_design, coverage_design, ongoing_validation, validation_designs
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.forms import StudyForm
from summarization.common.folding import Folding
from summarization.common.web import LinesField

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def _percent(label: "StrOrPromise", initial: int, least: int, help_text: "StrOrPromise" = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, initial=initial, min_value=least, max_value=100, help_text=help_text)


def _people(label: "StrOrPromise") -> forms.IntegerField:
    return forms.IntegerField(label=label, initial=1, min_value=1, max_value=50)


class PlanForm(StudyForm):
    kind: str
    title: "StrOrPromise"
    pool = forms.BooleanField(
        label=_("Keep these tasks in a pool"),
        required=False,
        help_text=_(
            "Annotators then take tasks one at a time, and nothing is assigned in advance. An entry link needs a pool."
        ),
    )
    pool_minutes = forms.IntegerField(
        label=_("Minutes without activity before a task goes back to the pool"),
        required=False,
        min_value=1,
        max_value=100_000,
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(study, *args, **kwargs)
        self.initial.update(pool=self.kind in study.pooled_kinds, pool_minutes=study.pool_minutes)
        self.order_fields([name for name in self.fields if name not in PlanForm.base_fields])


class AnnotationPlanForm(PlanForm):
    kind = "annotate"
    title = _("Plan annotation")
    per_summary = _people(_("Annotators per summary"))
    double_share = _percent(_("Percent annotated twice"), 0, 0, _("Agreement between annotators is measured on these."))
    grouping = forms.ChoiceField(
        label=_("Who reads the summaries of each book"),
        choices=[  # "each", since a protocol's own noun may not fit after "a"
            (Study.Grouping.TOGETHER, _("All summaries of each book go to the same person")),
            (Study.Grouping.APART, _("A person gets at most one summary of each book")),
        ],
        widget=forms.RadioSelect,
        help_text=_("Choose the second option if reading one summary must not influence how a person reads the next."),
    )
    rebalance = forms.BooleanField(
        label=_("Reassign the books that their annotators have not opened"),
        required=False,
        help_text=_("Use this when new annotators have joined."),
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(study, *args, **kwargs)
        if not study.tasks.work().unfinished().filter(kind=self.kind).exists():
            del self.fields["rebalance"]

    def remembered(self) -> dict[str, Any]:
        last = annotation_design(self.study) or AnnotationDesign()
        share = round(last.double_share * 100)
        return {"grouping": self.study.grouping, "per_summary": last.per_summary, "double_share": share}

    def design(self) -> AnnotationDesign:
        self.study.grouping = self.cleaned_data["grouping"]
        data = self.cleaned_data
        return AnnotationDesign(data["per_summary"], data["double_share"] / 100, data.get("rebalance", False))


class ValidationPlanForm(PlanForm):
    kind = "validate"
    title = _("Plan validation")
    people = forms.BooleanField(label=_("Validate the annotators’ annotations"), required=False, initial=True)
    judges: forms.ModelMultipleChoiceField = forms.ModelMultipleChoiceField(
        None, label=_("Validate the annotations of these judges"), required=False, widget=forms.CheckboxSelectMultiple
    )
    share = _percent(
        _("Percent of summaries"),
        100,
        1,
        _("Each summary has this chance of being chosen. All annotations of a chosen summary are validated."),
    )
    validators = _people(_("Validators per annotation"))
    ongoing = forms.BooleanField(label=_("Keep planning as submissions arrive"), required=False)

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(study, *args, **kwargs)
        if not self.choices()["judges"].exists():  # then there is nothing to choose between
            del self.fields["judges"]
            self.fields["people"].widget = forms.HiddenInput()
            self.initial["people"] = True

    def choices(self) -> dict[str, Any]:
        ongoing = ongoing_validation(self.study)
        in_use = Q(pk__in=ongoing.judges if ongoing else [])
        return {"judges": self.study.judges.filter(Q(is_hidden=False) | in_use)}

    def remembered(self) -> dict[str, Any]:
        designs = validation_designs(self.study)
        if not designs:
            # A judge that is made of another has the same marks, which nobody should have to validate twice.
            return {"judges": self.study.judges.filter(is_hidden=False, grader__source=None)}
        last, is_ongoing = designs[-1], ongoing_validation(self.study) is not None
        return asdict(last) | {"share": round(last.share * 100), "ongoing": is_ongoing}

    def clean(self) -> None:
        if not self.cleaned_data.get("people") and not self.cleaned_data.get("judges"):
            raise forms.ValidationError(_("Choose whose annotations to validate."))

    def design(self) -> ValidationDesign:
        data = self.cleaned_data
        judges = [judge.pk for judge in data.get("judges", [])]
        return ValidationDesign(data["people"], judges, data["share"] / 100, data["validators"])


class ComparisonPlanForm(PlanForm):
    kind = "compare"
    title = _("Plan comparisons")
    system_a: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label=pgettext_lazy("first of two systems", "Compare")
    )
    system_b: forms.ModelChoiceField = forms.ModelChoiceField(
        None,
        label=pgettext_lazy("second of two systems", "With"),
        help_text=_("Each system is shown on the left equally often."),
    )
    share = _percent(_("Percent of books"), 100, 1)
    raters = _people(_("Annotators per pair"))

    def choices(self) -> dict[str, Any]:
        return {"system_a": self.study.systems.all(), "system_b": self.study.systems.all()}

    def remembered(self) -> dict[str, Any]:
        last = self.study.designs.filter(kind=self.kind).last()
        if last is None:
            return {}
        share = round(last.share * 100)
        return {"system_a": last.system_a, "system_b": last.system_b, "share": share, "raters": last.people_each}

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["system_a"] == self.cleaned_data["system_b"]:
            raise forms.ValidationError(_("Choose two different systems."))

    def design(self) -> ComparisonDesign:
        data = self.cleaned_data
        return ComparisonDesign(data["system_a"].name, data["system_b"].name, data["share"] / 100, data["raters"])


class CoveragePlanForm(PlanForm):
    kind = "coverage"
    title = _("Plan coverage checks")
    share = _percent(
        _("Percent of books"),
        100,
        1,
        _("Only books with key events count. All summaries of a chosen book are checked."),
    )
    raters = _people(_("Annotators per summary"))

    def remembered(self) -> dict[str, Any]:
        last = coverage_design(self.study) or CoverageDesign()
        return {"share": round(last.share * 100), "raters": last.raters}

    def design(self) -> CoverageDesign:
        return CoverageDesign(self.cleaned_data["share"] / 100, self.cleaned_data["raters"])


class SampleForm(Folding, StudyForm):
    folded = ("seed",)
    budget = forms.IntegerField(label=_("What you can afford"), min_value=1, max_value=1_000_000)
    unit = forms.ChoiceField(
        label=pgettext_lazy("budget", "Counted in"),
        choices=Unit.choices,
        initial=Unit.HOURS,
        widget=forms.RadioSelect,
        help_text=_("A reading is one person’s pass over one summary."),
    )
    systems: forms.ModelMultipleChoiceField = forms.ModelMultipleChoiceField(
        None, label=_("Systems that annotators read"), widget=forms.CheckboxSelectMultiple
    )
    readings = forms.FloatField(
        label=_("Readings of each summary"),
        required=False,
        min_value=1,
        max_value=50,
        help_text=_("The average number that you plan. If a quarter of the summaries will be read twice, enter 1.25."),
    )
    seed = forms.IntegerField(
        label=_("Seed"), min_value=0, max_value=2**31 - 1, help_text=_("The same seed draws the same books.")
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(study, *args, **kwargs)
        self.fields["seed"].disabled = study.sample_draws.exists()  # an enlargement goes on in the same order

    def choices(self) -> dict[str, Any]:
        return {"systems": self.study.systems.all()}

    def remembered(self) -> dict[str, Any]:
        last = self.study.sample_draws.last() or self.study
        return {"systems": last.systems.all(), "seed": last.seed, "readings": readings_planned(self.study)}

    def request(self) -> SampleRequest:
        data = self.cleaned_data
        return SampleRequest(list(data["systems"]), data["seed"], data["budget"], data["unit"], data["readings"])


class PersonField(forms.ModelChoiceField):
    def label_from_instance(self, rater: Any) -> str:
        return rater.real_name


class PersonForm(StudyForm):
    person = PersonField(
        None,
        label=_("Person"),
        empty_label=_("Choose a person"),
        error_messages={"required": _("Choose a person first.")},
    )

    def choices(self) -> dict[str, Any]:
        return {"person": self.study.team.select_related("user")}


class ReminderForm(forms.Form):
    text = LinesField(label=_("Reminder"), max_length=5000, widget=forms.Textarea({"rows": 5}))
