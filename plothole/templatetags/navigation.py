"""The row of places at the top of each page, and the row of pages inside the current place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import template
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from annotation.models import Crowd, Rater, Study
from annotation.models.studies import studies_of
from summarization.common.access import ANNOTATE, ANY_STUDY, MANAGE, RESEARCH, Person, may_use_library

register = template.Library()


@dataclass(frozen=True)
class Page:
    label: str
    route: str
    also: str = ""  # the beginnings of the names of other routes that belong to it
    is_offered: bool = True

    def holds(self, route: str) -> bool:
        return route == self.route or route.startswith(tuple(self.also.split()))


@dataclass(frozen=True)
class Place:
    label: str
    pages: Sequence[Page]


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool


class Navigation(NamedTuple):
    places: list[Link]
    pages: list[Link]  # of the current place, if it has several
    is_in_a_study: bool = False


@register.simple_tag(takes_context=True)
def navigation(context: Any) -> Navigation:
    """Inside a study, its places stand in for the site's."""
    request = context["request"]
    if not request.user.is_authenticated:
        return Navigation([], [])
    match = request.resolver_match
    route = match.url_name if match else ""
    study = context.get("study") if match and "slug" in match.kwargs else None
    if study:
        return _links(_study_places(request.user, study), route, [study.slug])
    return _links(_site_places(request.user), route, [])


def _links(places: Iterator[Place], route: str, arguments: list[str]) -> Navigation:
    links = Navigation([], [], is_in_a_study=bool(arguments))
    for place in places:
        offered = [page for page in place.pages if page.is_offered or page.holds(route)]
        pages = [Link(page.label, reverse(page.route, args=arguments), page.holds(route)) for page in offered]
        if not pages:
            continue
        is_current = any(page.is_current for page in pages)
        links.places.append(Link(place.label, pages[0].url, is_current))
        if is_current and len(pages) > 1:
            links.pages.extend(pages)
    return links


def _single(label: str, route: str, also: str = "") -> Place:
    return Place(label, [Page(label, route, also)])


def _site_places(person: Person) -> Iterator[Place]:
    runs_studies = may_use_library(person) or studies_of(person, MANAGE, RESEARCH).exists()
    if person.has_perm(ANNOTATE) and (not runs_studies or _is_in_a_study(person)):
        yield _single(_("My tasks"), "tasks")
    if runs_studies:
        yield _single(_("Studies"), "studies", "study-new judge-study")
    if person.has_perm(RESEARCH):
        library = [
            Page(_("Books"), "books", "book"),
            Page(_("Systems"), "systems", "system summary step prompt"),
            Page(_("Runs"), "runs", "run summarize"),
            Page(_("Import"), "import"),
        ]
        yield Place(_("Library"), library)
    elif person.has_perm(RESEARCH, ANY_STUDY):
        yield _single(_("Runs"), "runs", "run")
    if person.has_perm(MANAGE):
        yield _single(_("Accounts"), "people", "person invite")
        yield _single(_("Models"), "providers", "provider")


def _is_in_a_study(person: Person) -> bool:
    return Rater.objects.filter(user=person.pk, is_member=True).exists()


def _study_places(person: Person, study: Study) -> Iterator[Place]:
    """Results draws its own second row, which carries the chosen filters."""
    manages = person.has_perm(MANAGE, study)
    researches = person.has_perm(RESEARCH, study)
    if manages:
        yield _single(_("Overview"), "study")
    setting_up = [
        Page(_("Contents"), "study-contents", is_offered=manages),
        Page(_("Import"), "study-import", is_offered=researches),
        Page(_("Settings"), "study-settings", "study-versions study-protocol study-weights error-type", manages),
        Page(_("Practice"), "study-practice", is_offered=manages),
        Page(_("Log"), "study-log", is_offered=manages),
    ]
    yield Place(_("Set up") if manages else _("Import"), setting_up)
    if manages:
        yield Place(_("Annotators and tasks"), _annotators_and_tasks(study))
    if researches:
        yield Place(_("Judge"), [Page(_("Judges"), "judge", "judge"), Page(_("Coverage"), "coverage", "coverage")])
        yield _single(_("Results"), "results", "results annotation split-again")
    yield _single(_("Export"), "export", "token")


def _annotators_and_tasks(study: Study) -> list[Page]:
    has_a_crowd = Crowd.objects.filter(study=study).exists()
    has_practice = study.tasks.references().exists()
    return [
        Page(pgettext("page of a study", "Annotators"), "study-people", "member study-start study-invite"),
        Page(_("Assign"), "study-assign", "study-grid study-sample plan-comparison plan-coverage"),
        Page(pgettext("page of a study", "Validation"), "plan-validation"),
        Page(_("Tasks"), "study-tasks", "study-task study-agreed study-adjudicate"),
        Page(_("Crowd"), "study-crowd", "worker-code", has_a_crowd),
        Page(_("Qualification"), "study-qualification", is_offered=has_practice),
        Page(_("Time and pay"), "study-pay", "study-payment"),
    ]
