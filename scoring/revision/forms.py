from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.models import Rater
from scoring.revision.starting import RevisionOrder
from summarization.forms import batch_api_field, budget_field, effort_field
from summarization.models import Provider, System
from summarization.providers import look_up


class RevisionForm(forms.Form):
    original: forms.ModelChoiceField = forms.ModelChoiceField(None, label=_("System to revise"), empty_label=None)
    provider = forms.ModelChoiceField(Provider.objects.all(), label=_("Model"), empty_label=None)
    name = forms.CharField(
        label=_("Name of the new system"),
        required=False,
        max_length=100,
        help_text=_("Leave this empty to use the original name followed by “-revised”."),
    )
    summary_tokens = forms.IntegerField(
        label=_("Summary limit in tokens"),
        required=False,
        min_value=1,
        max_value=30_000,
        help_text=_("Only for imported summaries. Leave this empty to use the length of the longest summary."),
    )
    effort = effort_field()
    budget = budget_field()
    batch_api = batch_api_field()

    def __init__(self, judge: Rater, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.judge = judge
        read = System.objects.filter(pk__in=judge.tasks.values("summary__system"))
        self.fields["original"].queryset = read  # type: ignore[attr-defined]

    def order(self) -> RevisionOrder:
        data = self.cleaned_data
        name = data["name"] or f"{data['original']}-revised"
        options = {option: data[option] for option in ("summary_tokens", "effort", "budget", "batch_api")}
        return RevisionOrder(name, data["original"], self.judge, look_up(data["provider"].endpoint), **options)
