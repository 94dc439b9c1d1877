from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.models import Study
from summarization.common.edits import EditsOnlyForm
from summarization.common.web import LinesField


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"), max_length=1000, help_text=_("It appears in the exports, but the annotator does not see it.")
    )


class FeedbackForm(forms.Form):
    text = LinesField(label=_("Message to the annotator"), max_length=5000, widget=forms.Textarea({"rows": 3}))


class GateForm(EditsOnlyForm):
    class Meta:
        model = Study
        fields = ["require_practice", "gate", "pass_mark"]
        labels = {"pass_mark": _("Pass mark")}
        widgets = {"gate": forms.RadioSelect}

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("gate") and not self.cleaned_data.get("require_practice"):
            self.add_error("require_practice", _("Select this too. Nobody can fail practice that is optional."))
