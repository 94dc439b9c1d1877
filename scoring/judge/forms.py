from typing import Any

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.models import Study
from annotation.studies.contents import systems_on_offer
from annotation.studies.forms import BookChoiceForm, StudyForm, SystemsField
from annotation.studies.parts import BookChoice
from scoring.judge.kinds import DEFAULT_MODE, KINDS
from scoring.judge.managing import runs_of
from scoring.judge.marks import DEFAULT_THRESHOLD
from scoring.judge.prompting import MAX_TEMPLATE, JudgeOptions, modes_for
from scoring.judge.starting import Order
from scoring.models import Judge
from summarization.common.access import Person
from summarization.common.options import options_from
from summarization.forms import batch_api_field, budget_field, effort_field
from summarization.models import Provider, System
from summarization.providers import look_up

_FOLDED = ("books", "limit", "batch_api", "template", "study_examples", "threshold", "name", "temperature", "effort")


def threshold_field(help_text: Any = "", **options: Any) -> forms.FloatField:
    out_of_range = _("Give a probability from 0.01 to 1, such as 0.3.")
    errors = {"min_value": out_of_range, "max_value": out_of_range}
    return forms.FloatField(min_value=0.01, max_value=1, error_messages=errors, help_text=help_text, **options)


class JudgedSystemsField(forms.ModelMultipleChoiceField):
    held: frozenset[int] = frozenset()

    def label_from_instance(self, system: Any) -> str:
        if system.pk in self.held:
            return str(system)
        return gettext("{system} (will be added to the study)").format(system=system.full_name)


class JudgeForm(StudyForm, BookChoiceForm):
    systems = JudgedSystemsField(None, label=_("Systems"), widget=forms.CheckboxSelectMultiple)
    provider = forms.ModelChoiceField(Provider.objects.all(), label=_("Model"), empty_label=None)
    mode = forms.ChoiceField(label=_("Mode"), initial=DEFAULT_MODE, widget=forms.RadioSelect)
    threshold = threshold_field(
        format_lazy(
            _(
                "In the graded mode, an annotation counts if its probability is at least this. The default is "
                "{default}. You can try other thresholds later, at no cost."
            ),
            default=DEFAULT_THRESHOLD,
        ),
        label=_("Threshold"),
        required=False,
    )
    study_examples = forms.BooleanField(
        label=_("Take the examples from this study’s validated annotations"),
        required=False,
        help_text=_("The books that they come from are then left out of this run."),
    )
    template = forms.CharField(
        label=_("Your own prompt"),
        required=False,
        strip=False,
        max_length=MAX_TEMPLATE,
        widget=forms.Textarea({"rows": 18, "class": "code"}),
        help_text=_(
            "Leave this empty to use the built-in prompt. Your prompt needs placeholders: {numbered_summary} in the "
            "graded mode, {} twice (the summary, then the sentence) in the sentence mode, or {summary} and "
            "{sentences} in the batched mode."
        ),
    )
    name = forms.CharField(
        label=_("Name of the judge"),
        required=False,
        max_length=100,
        help_text=_("Leave this empty to use the model’s name."),
    )
    temperature = forms.FloatField(
        label=_("Temperature"),
        required=False,
        min_value=0,
        max_value=2,
        help_text=_("Leave this empty to use the model’s default."),
    )
    effort = effort_field()
    budget = budget_field()
    batch_api = batch_api_field()
    continues = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, study: Study, person: Person, *args: Any, **kwargs: Any) -> None:
        self.person = person
        super().__init__(study, *args, **kwargs)

    def choices(self) -> dict[str, Any]:
        held = frozenset(self.study.systems.values_list("pk", flat=True))
        self.fields["systems"].held = held  # type: ignore[attr-defined]
        modes = [(mode, gettext(KINDS[mode].LABEL)) for mode in modes_for(self.study.protocol)]
        self.fields["mode"].choices = modes  # type: ignore[attr-defined]
        if self.study.split:
            self.fields["part"].initial = "dev"
        if not self.study.protocol.is_coherence:
            self.fields["study_examples"].widget = forms.HiddenInput()
            self.fields["template"].help_text = _(
                "Leave this empty to use the built-in prompt. That prompt shows which placeholders you can use."
            )
        offered = systems_on_offer(self.study, self.person)
        others = System.objects.none() if self.study.is_sample else offered.filter(is_sample=False)
        return {"systems": System.objects.filter(pk__in=held) | others}

    @property
    def has_more(self) -> bool:
        """Whether any of the folded settings is filled in."""
        has_another_mode = self["mode"].value() != DEFAULT_MODE
        return has_another_mode or any(self[name].value() for name in _FOLDED)

    def order(self) -> Order:
        data = self.cleaned_data
        template = data["template"] if data["template"].strip() else ""
        options = options_from(JudgeOptions, data, template=template)
        endpoint = look_up(data["provider"].endpoint)
        return Order(list(data["systems"]), endpoint, options, self.book_choice(), data["budget"], data["batch_api"])


def settings_of(judge: Judge) -> dict[str, Any]:
    """An earlier run's settings, as the initial values of `JudgeForm`."""
    runs = list(runs_of(judge.rater))
    providers = Provider.objects.filter(model=judge.model)
    at_its_address = [one for one in providers if runs and one.endpoint.address == runs[0].address]
    # In a split study the part chooses the books. An earlier run's keys would leave none in the other part.
    keys = runs[0].arguments.get("books") if runs and not judge.rater.study.split else None
    return {
        "systems": [run.system_id for run in runs],
        "provider": next(iter(at_its_address or providers), runs[0].provider if runs else None),
        "mode": judge.mode,
        "threshold": judge.rater.grader.threshold if KINDS[judge.mode].HAS_PROBABILITIES else None,
        "template": judge.template,
        "temperature": judge.temperature,
        "effort": judge.effort,
        "continues": judge.rater.name,
        "books": BookChoice(keys=keys or ()).typed_keys,
    }


class ThresholdForm(forms.Form):
    threshold = threshold_field(label=_("Another threshold"))


class StudyForJudgingForm(forms.Form):
    systems = SystemsField(
        System.objects.exclude(summaries=None), label=_("Systems"), widget=forms.CheckboxSelectMultiple
    )
    name = forms.CharField(label=_("Name of the new study"), max_length=200)
