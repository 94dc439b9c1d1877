from functools import lru_cache

from summarization.errors import Refused
from summarization.text.translation import gettext as _


def known_tag(language: str) -> str:
    """Empty if it is no code. A book's file may name its language in any way at all."""
    try:
        return language_tag(language)
    except Refused:
        return ""


@lru_cache(maxsize=256)
def language_tag(code: str) -> str:
    """The standard form of a code: `de_DE` is `de-DE`, and `deu` is `de`. Empty stays empty."""
    if not code.strip():
        return ""
    import langcodes

    if len(code) > 35 or not langcodes.tag_is_valid(code.strip()):
        raise Refused(_("“{code}” is not a language code, such as en, de or ko.").format(code=code[:40]))
    return langcodes.standardize_tag(code.strip(), macro=True)


def english_name(tag: str) -> str:
    """For a prompt or the report. Empty for English, which they take for granted."""
    if tag.partition("-")[0] in ("", "en"):
        return ""
    import langcodes

    return langcodes.get(tag).display_name("en")


def tag_for_name(name: str) -> str:
    """From an English name or a code. A name that is not known stays as it is."""
    import langcodes

    try:
        return known_tag(name) or str(langcodes.find(name, "en"))
    except LookupError:
        return name
