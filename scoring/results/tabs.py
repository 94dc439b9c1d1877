"""Which sections each tab of the results shows. Every section also has an address of its own."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.models import Preference, Study, Validation

# The first section comes with the page. The browser asks for the others afterwards, so they never delay it.
SECTIONS = {
    "ranking": ("systems", "preferences"),
    "errors": ("types", "coverage", "texts"),
    "reliability": ("agreement", "precision"),
}
_TAB_OF_ROUTE = {
    "results": "ranking",
    "results-choices": "ranking",
    "split-again": "ranking",
    "results-disagreements": "reliability",
    "results-judges": "reliability",
    "results-verdicts": "reliability",
}


def tab_of(route: str, page: str) -> str:
    """`page` is the name of a tab or a section, if the address has one."""
    for tab, sections in SECTIONS.items():
        if page == tab or page in sections:
            return tab
    return _TAB_OF_ROUTE.get(route, "examples")


def later_sections(study: Study, tab: str) -> dict[str, str]:
    """Those after the first that the study uses, with their titles."""
    known: dict[str, tuple[str, QuerySet[Any]]] = {
        "preferences": (_("Side-by-side preferences"), Preference.objects.in_results().filter(task__study=study)),
        "coverage": (_("Coverage"), study.event_lists.all()),
        "texts": (_("Length and repetition"), study.summaries),
        "precision": (_("Precision"), Validation.objects.in_results().filter(task__study=study)),
    }
    titles = {}
    for section in SECTIONS[tab][1:]:
        title, rows = known[section]
        if rows.exists():
            titles[section] = title
    return titles
