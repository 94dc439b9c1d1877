from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.models import EventList
from annotation.models.coverage import LONGEST_EVENT, MOST_EVENTS
from annotation.studies.forms import BookChoiceForm, StudyForm
from scoring.coverage.lists import Edited
from scoring.coverage.starting import CoverageOrder
from summarization.common.options import options_from
from summarization.forms import batch_api_field, budget_field, effort_field
from summarization.models import Provider
from summarization.providers import look_up

EMPTY_ROWS = 2
LONGEST_QUOTE = 5000  # characters


class CoverageForm(StudyForm, BookChoiceForm):
    systems: forms.ModelMultipleChoiceField = forms.ModelMultipleChoiceField(
        None, label=_("Systems"), widget=forms.CheckboxSelectMultiple
    )
    provider = forms.ModelChoiceField(Provider.objects.all(), label=_("Model"), empty_label=None)
    effort = effort_field()
    budget = budget_field(_("The limit includes what this model has already spent on coverage in this study."))
    batch_api = batch_api_field()

    def choices(self) -> dict[str, Any]:
        return {"systems": self.study.systems.all()}

    def remembered(self) -> dict[str, Any]:
        return {"systems": self.study.systems.all()}

    @property
    def has_more(self) -> bool:
        """Whether any of the folded settings is filled in."""
        return any(self[name].value() for name in ("books", "limit", "batch_api", "effort"))

    def order(self) -> CoverageOrder:
        data = self.cleaned_data
        endpoint = look_up(data["provider"].endpoint)
        return options_from(
            CoverageOrder, data, systems=list(data["systems"]), endpoint=endpoint, books=self.book_choice()
        )


class OneLineField(forms.CharField):
    widget = forms.Textarea({"rows": 2, "dir": "auto"})

    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


class QuotedEventForm(forms.Form):
    text = OneLineField(label=_("Event"), required=False, max_length=LONGEST_EVENT)
    quote = OneLineField(label=_("Quote from the book"), required=False, max_length=LONGEST_QUOTE)


class PooledEventForm(forms.Form):
    text = OneLineField(label=_("Event"), required=False, max_length=LONGEST_EVENT)
    place = forms.FloatField(label=_("Place in the story"), required=False, widget=forms.NumberInput({"step": "any"}))


def events_formset(event_list: EventList, data: Any) -> forms.BaseFormSet:
    form = QuotedEventForm if event_list.origin == EventList.Origin.BOOK else PooledEventForm
    formset = forms.formset_factory(form, extra=EMPTY_ROWS, max_num=MOST_EVENTS)
    rows = [
        {"text": event.text, "quote": " ".join(event.quote.split()), "place": event.number}
        for event in event_list.events.all()
    ]
    return formset(data, initial=rows)


def edited_rows(formset: forms.BaseFormSet) -> list[Edited]:
    """A row with no text is deleted, and one with no place goes last."""
    rows = [form.cleaned_data for form in formset if form.cleaned_data.get("text")]
    rows.sort(key=lambda row: (row.get("place") is None, row.get("place") or 0))
    return [Edited(row["text"], row.get("quote", "")) for row in rows]
