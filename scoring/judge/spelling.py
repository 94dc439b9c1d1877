"""Recognizing a study's types and severities, however a judge spells them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from scoring.judge.mending import Mend
from summarization.text.translation import in_every_language

CLOSE_ENOUGH = 0.88  # a plural or one wrong letter passes, and "event omission" is not "entity omission"
_SEPARATORS = re.compile(r"[\s_/\-\u2010-\u2015]+")


def read_types(given: Iterable[str], type_names: Sequence[str], mends: Counter[str]) -> tuple[str, ...]:
    """In the study's order. An unknown or ambiguous type is left off: failing marks for it would raise the score."""
    found: set[str] = set()
    for spelling in given:
        meant = _names_meant(spelling, type_names, mends)
        if not meant:
            mends[Mend.UNKNOWN_TYPE] += 1
        found.update(meant)
    return tuple(name for name in type_names if name in found)


def read_severity(given: str, severities: Sequence[str], mends: Counter[str]) -> str:
    """Empty if the protocol has none, or if this names no single one of them."""
    if not (given and severities):
        return ""
    if given in severities:
        return given
    named = names_in(given, severities)
    if len(named) != 1:
        mends[Mend.UNKNOWN_SEVERITY] += 1
        return ""
    mends[Mend.SPELLING] += 1
    return named[0]


def names_in(text: str, names: Sequence[str]) -> tuple[str, ...]:
    """Those that the text mentions. Longer ones go first, so that "omission" is not found inside one."""
    spellings = _spellings(names)
    rest = simplified(text)
    found = set()
    for spelling in sorted(spellings, key=len, reverse=True):
        pattern = " ?".join(map(re.escape, spelling.split()))
        rest, count = re.subn(rf"(?<!\w){pattern}(?!\w)", ",", rest)
        if count:
            found.add(spellings[spelling])
    return tuple(name for name in names if name in found)


def name_spelled(given: str, names: Sequence[str]) -> str | None:
    """The name of which this is the whole, in any case, punctuation or language."""
    return _spellings(names).get(simplified(given))


def simplified(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return _SEPARATORS.sub(" ", folded).strip()


def _names_meant(given: str, names: Sequence[str], mends: Counter[str]) -> Sequence[str]:
    if given in names:
        return [given]
    meant = names_in(given, names) or _nearly_named(given, names)
    if meant and [name.casefold() for name in meant] != given.casefold().split(", "):
        mends[Mend.SPELLING] += 1
    return meant


def _nearly_named(given: str, names: Sequence[str]) -> list[str]:
    """The one name that is misspelled, or cut short as in "causal"."""
    spellings = _spellings(names)
    wanted = simplified(given)
    words = set(wanted.split())
    misspelled = get_close_matches(wanted, spellings, cutoff=CLOSE_ENOUGH)
    shortened = [spelling for spelling in spellings if words and words < set(spelling.split())]
    meant = {spellings[spelling] for spelling in misspelled or shortened}
    return list(meant) if len(meant) == 1 else []


def _spellings(names: Sequence[str]) -> dict[str, str]:
    """The name for each spelling. A study's own names come last, and so win over a translation of another."""
    translated = [(translation, name) for name in names for translation in in_every_language(name)]
    own = [(name, name) for name in names]
    return {simplified(spelling): name for spelling, name in translated + own if simplified(spelling)}
