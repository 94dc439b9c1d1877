"""The languages of the texts to assign. Plothole does not know who reads which, so the admin has to see them."""

from collections import defaultdict
from collections.abc import Iterable

from django.utils.translation import get_language

from annotation.models import Study
from annotation.planning.loading import assignable
from annotation.studies.labels import ENGLISH, languages_of
from summarization.text.languages import known_tag

Languages = dict[int, set[str]]  # by book: the codes of its summaries' languages


def languages_by_book(study: Study) -> Languages:
    """Empty unless there are several languages."""
    summaries = assignable(study)
    codes = languages_of(study, summaries)
    if len(set(codes.values())) < 2:
        return {}
    languages = defaultdict(set)
    for summary, book in summaries.values_list("pk", "book"):
        if summary in codes:  # it may have been imported meanwhile
            languages[book].add(codes[summary])
    return dict(languages)


def several_languages(study: Study) -> list[str]:
    """Their names. Empty if there is only one."""
    codes = set(languages_of(study, assignable(study)).values())
    return names_of(codes) if len(codes) > 1 else []


def names_of(codes: Iterable[str]) -> list[str]:
    """In the language of the page."""
    return sorted(_name_of(code, get_language()) for code in codes)


def books_in_language(languages: Languages, term: str) -> list[int]:
    """`term` is a whole code or name, so that "ja" does not find "Jane Eyre" too."""
    wanted = set()
    for code in set[str]().union(*languages.values()):
        spellings = [code, _name_of(code, ENGLISH), _name_of(code, get_language())]
        if term.casefold() in map(str.casefold, spellings):
            wanted.add(code)
    return [book for book, codes in languages.items() if codes & wanted]


def _name_of(code: str, page_language: str | None) -> str:
    import langcodes  # which is slow to load

    return langcodes.get(code).display_name(page_language or ENGLISH) if known_tag(code) else code
