import hashlib
from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.crowd.ids import ID_PATTERN, bare_id, is_prolific_id
from annotation.models import Crowd, Study
from summarization.common.edits import EditsOnlyForm
from summarization.common.folding import Folding
from summarization.common.web import LinesField

MOST_QUESTIONS = 10


class IdField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label=_("Your id"), help_text=_("Your Prolific id, or the one that you were told to use."))

    def clean(self, value: Any) -> str:
        given = bare_id(super().clean(value))
        if not ID_PATTERN.fullmatch(given):
            raise forms.ValidationError(_("An id has up to 64 letters and digits, and no spaces."))
        return given


class EntryForm(forms.Form):
    outside_id = IdField()
    consent_version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, crowd: Crowd, *args: Any, is_from_prolific: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_from_prolific = is_from_prolific
        if self.initial.get("outside_id"):  # the link gave it
            self.fields["outside_id"].disabled = True
            self.fields["outside_id"].help_text = ""
        # By their text, so that a question which is changed meanwhile gets nobody's answer to another.
        self.questions = {}
        for question in crowd.questions.splitlines():
            name = f"answer-{hashlib.sha256(question.encode()).hexdigest()[:12]}"
            self.questions[name] = question
            self.fields[name] = forms.CharField(
                label=question, required=False, max_length=500, help_text=_("Optional.")
            )

    def clean_outside_id(self) -> str:
        given = self.cleaned_data["outside_id"]
        is_typed = not self.fields["outside_id"].disabled
        if self.is_from_prolific and is_typed and not is_prolific_id(given):
            raise forms.ValidationError(_("A Prolific id has 24 letters and digits. Copy it from your account there."))
        return given

    @property
    def answers(self) -> dict[str, str]:
        return {question: self.cleaned_data[name] for name, question in self.questions.items()}


class ReturnForm(forms.Form):
    outside_id = IdField()
    code = forms.CharField(label=_("Your return code"), max_length=100)


class CrowdForm(Folding, EditsOnlyForm):
    consent_text = LinesField(
        label=_("Consent text"),
        widget=forms.Textarea({"rows": 8}),
        max_length=50_000,
        help_text=_(
            "You can use Markdown. Each change makes a new version. "
            "Plothole records which version each worker agreed to."
        ),
    )
    field_order = ["consent_text", "questions"]
    folded = ("questions", "if_short", "most_per_address", "screened_out_code", "no_consent_code")

    class Meta:
        model = Crowd
        fields = [
            "questions",
            "tasks_each",
            "if_short",
            "most_workers",
            "most_per_address",
            "finished_code",
            "screened_out_code",
            "no_consent_code",
            "reward",
        ]
        labels = {
            "if_short": _("If the pool runs out before a worker has done all their tasks"),
            "most_workers": _("Maximum number of workers"),
            "most_per_address": _("Maximum number of new workers from one network address in ten minutes"),
            "screened_out_code": _("Code for workers who are screened out"),
            "no_consent_code": _("Code for people who do not consent"),
        }
        help_texts = {
            "questions": _("Write one question on each line. Workers do not have to answer them."),
            "tasks_each": _("A change applies only to new workers."),
            "if_short": _("A change applies only to new workers, who are told before they agree."),
            "finished_code": _("Workers get this code when they finish. Use the same code in Prolific."),
            "reward": _(
                "Enter the reward that you set in Prolific for each worker. If a worker earns more than this at your "
                "pay rate, you owe them the difference as a bonus. A change applies only to new workers, and to "
                "workers who entered while the reward was 0."
            ),
        }
        widgets = {"questions": forms.Textarea({"rows": 3}), "if_short": forms.RadioSelect}
        field_classes = {"questions": LinesField}

    def clean_questions(self) -> str:
        lines = dict.fromkeys(line.strip() for line in self.cleaned_data["questions"].splitlines() if line.strip())
        if len(lines) > MOST_QUESTIONS:
            problem = _("You entered {count} questions. The limit is {limit}.")
            raise forms.ValidationError(problem.format(count=len(lines), limit=MOST_QUESTIONS))
        return "\n".join(lines)

    def clean(self) -> None:
        super().clean()
        others = [self.cleaned_data.get(name, "").upper() for name in ("screened_out_code", "no_consent_code")]
        if self.cleaned_data.get("finished_code", "?").upper() in others:
            self.add_error(
                "finished_code", _("This code must differ from the other two codes, which people get without working.")
            )


class PayForm(EditsOnlyForm):
    reprices = forms.BooleanField(
        label=_("Apply this rate to past work too"),
        required=False,
        help_text=_("Otherwise a task keeps the rate at which it was begun."),
    )

    class Meta:
        model = Study
        fields = ["due_date", "pay_rate", "pay_unit", "currency"]
        labels = {"due_date": _("Due date"), "pay_rate": _("Pay rate"), "currency": _("Currency")}
        widgets = {"due_date": forms.DateInput({"type": "date"}, "%Y-%m-%d"), "currency": forms.TextInput({"size": 4})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pay_rate is None and not self.instance.tasks.exclude(pay_rate=None).exists():
            del self.fields["reprices"]

    def is_meant(self, name: str) -> bool:
        is_applied_to_the_past = name in ("pay_rate", "pay_unit") and self.cleaned_data.get("reprices", False)
        return is_applied_to_the_past or super().is_meant(name)

    def clean_due_date(self) -> date | None:
        due = self.cleaned_data["due_date"]
        if due and not 2000 <= due.year < 2200:
            raise forms.ValidationError(_("Check the year."))
        return due
