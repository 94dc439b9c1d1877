"""The choice of books, systems and raters, which lives in the address and holds on every results page."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.models import EVERYONE, Study
from annotation.studies.forms import BookChoiceForm
from annotation.studies.labels import label_selects
from annotation.studies.parts import BOOK_FIELDS, BookChoice
from annotation.views.access import View, study_page
from scoring.judge.calibration import stale_judges
from scoring.results.languages import label_in_words, with_language_names
from scoring.results.sample import is_sample
from scoring.results.scope import LIST_FIELDS
from scoring.results.wording import reword, words_of
from scoring.views.labels import labelled
from summarization.common.access import RESEARCH
from summarization.errors import Refused
from summarization.text.cleaning import storable


def results_page(view: Callable[..., HttpResponse]) -> View:
    """A choice that cannot be met gets its reason and the form, never the figures of other books."""

    @study_page(RESEARCH)
    @wraps(view)
    def checked(request: HttpRequest, study: Study, **kwargs: Any) -> HttpResponse:
        try:
            with words_of(study):
                return view(request, study, **kwargs)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return render(
                request, "scoring/base.html", _form_context(request, study) | {"is_refused": True}, status=400
            )

    return checked


def book_filters(request: HttpRequest) -> dict[str, str]:
    given = {name: request.GET.get(name, "") for name in BOOK_FIELDS}
    given |= {name: "\n".join(filter(None, request.GET.getlist(name))) for name in LIST_FIELDS}
    return {name: storable(value) for name, value in given.items() if value}


def scope_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    return choice_context(request, study) | {"stale_judges": stale_judges(study)}


def choice_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    books = BookChoice.parse(book_filters(request)).of(study)
    return _form_context(request, study) | {"chosen_books": books}


def _form_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    filters = book_filters(request)
    lists = {name: filters.get(name, "").splitlines() for name in LIST_FIELDS}
    pairs = [(name, value) for name, value in filters.items() if name in BOOK_FIELDS]
    pairs += [(name, value) for name, values in lists.items() for value in values]
    own = (*BOOK_FIELDS, *LIST_FIELDS, "page")
    others = [(name, value) for name, values in request.GET.lists() for value in values if name not in own]
    raters = study.raters.filter(is_hidden=False).order_by("-source", "pk").values_list("name", flat=True)
    books_form = BookChoiceForm(initial=filters)
    for field in books_form.fields.values():
        field.label = reword(str(field.label), study.protocol.words)
    return {
        "study": study,
        "is_sample": is_sample(study),
        "books_form": books_form,
        "book_filters": filters,
        "book_query": urlencode(pairs),
        "scope_fields": pairs,
        "chosen": lists,
        "label_selects": with_language_names(label_selects(study, lists["labels"])),
        "chosen_labels": [label_in_words(label) for label in lists["labels"]],
        "all_systems": study.systems.values_list("name", flat=True),
        "all_raters": labelled(study, "rater", [EVERYONE, *raters]),
        "chosen_rater_labels": [label for _name, label in labelled(study, "rater", lists["raters"])],
        "other_filters": others,
        "hidden_judges": study.judges.filter(is_hidden=True).count(),
    }
