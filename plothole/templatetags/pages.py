import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from urllib.parse import urlsplit

from django import template
from django.http import HttpRequest
from django.utils.html import conditional_escape, escape
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Study
from annotation.protocols import weights_in_words
from scoring.results.figure import label_of
from scoring.results.wording import reword
from summarization.common.access import ANY_STUDY, MANAGE, RESEARCH, Person
from summarization.common.web import site_address

register = template.Library()
register.filter("rater_label", label_of)
register.filter(weights_in_words)

_STEP_NAMES = {
    gettext_noop("chunk {number}"),
    gettext_noop("merge {number}"),
    gettext_noop("start"),
    gettext_noop("update {number}"),
    gettext_noop("update {number} again"),
    gettext_noop("compress {number}"),
    gettext_noop("whole book"),
    gettext_noop("clean-up"),
    gettext_noop("sentence {number}"),
    gettext_noop("sentences {number}"),
    gettext_noop("events {number}"),
    gettext_noop("choice {number}"),
    gettext_noop("summary {number}"),
    gettext_noop("original"),
    gettext_noop("look-up {number}"),
    gettext_noop("revise"),
    gettext_noop("verify {number}"),
}


@register.filter
def manages(person: Person, study: Study | None = None) -> bool:
    """With no study, whether they manage any."""
    return person.has_perm(MANAGE, study or ANY_STUDY)


@register.filter
def researches(person: Person, study: Study | None = None) -> bool:
    """With no study, whether they are a researcher of any."""
    return person.has_perm(RESEARCH, study or ANY_STUDY)


@register.filter
def own_words(message: str, study: Study) -> SafeString:
    """A translated message in the protocol's words. It must hold no user's text, which would be reworded too."""
    return SafeString(reword(conditional_escape(message), study.protocol.words, escape))


@register.filter
def is_local(request: HttpRequest) -> bool:
    """Whether the links that this page shows lead to the visitor's own computer."""
    return urlsplit(site_address(request)).hostname in ("127.0.0.1", "localhost", "::1")


@register.filter
def duration(seconds: int) -> str:
    if seconds < 90:
        return _("{seconds} s").format(seconds=seconds)
    if seconds < 5400:
        return _("{minutes} min").format(minutes=round(seconds / 60))
    return _("{hours:.1f} h").format(hours=seconds / 3600)


@register.filter
def dollars(amount: float | None) -> str:
    if amount is None:
        return _("no price")
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


@register.filter
def with_query(url: str, query: str) -> str:
    if not query:
        return url
    return f"{url}&{query}" if "?" in url else f"{url}?{query}"


@register.filter
def pairs(mapping: Mapping[str, str]) -> list[tuple[str, str]]:
    """A template's `.items` would find a key of that name first."""
    return list(mapping.items())


@register.filter
def step_name(name: str) -> str:
    """Steps are stored under English names, by which a run is replayed."""
    number = re.search(r"\d[\d.-]*", name)
    pattern = name.replace(number[0], "{number}") if number else name
    if pattern not in _STEP_NAMES:
        return name
    return _(pattern).format(number=number and number[0])


@register.simple_tag
@cache
def plothole_version() -> str:
    return version("plothole")
