"""What can be wrong with a judge's reply. A slip whose meaning is plain is mended and counted; any other is refused."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Any, NamedTuple

from summarization.text.translation import gettext as _
from summarization.text.translation import gettext_noop


class Mend(StrEnum):
    """The values are stored."""

    NUMBER = auto()
    QUOTE = auto()
    SCALE = auto()
    REPEATED_KEY = auto()
    SPELLING = auto()
    UNKNOWN_TYPE = auto()
    UNKNOWN_SEVERITY = auto()
    UNUSABLE_REPLY = auto()


class ReadReply(NamedTuple):
    answers: dict[int, Any]  # for each sentence that the reply settles
    mends: Counter[str]


class Unreadable(Exception):
    """The reply's meaning is not plain. The message says why, if more can be said than that."""


_LABELS = {
    Mend.NUMBER: gettext_noop("Annotations moved to the sentence that they quote: {count:,}"),
    Mend.QUOTE: gettext_noop("Annotations applied to the whole sentence, because the quote was not found: {count:,}"),
    Mend.SCALE: gettext_noop("Annotations whose probability was converted from a scale of 0 to 1: {count:,}"),
    Mend.REPEATED_KEY: gettext_noop("Keys given twice with the same value: {count:,}"),
    Mend.SPELLING: gettext_noop("Types or severities recognized under another spelling: {count:,}"),
    Mend.UNKNOWN_TYPE: gettext_noop("Unknown or ambiguous types that were ignored: {count:,}"),
    Mend.UNKNOWN_SEVERITY: gettext_noop("Unknown severities that were ignored: {count:,}"),
    Mend.UNUSABLE_REPLY: gettext_noop("Replies that could not be used, with up to three tries for each: {count:,}"),
}


def describe_mends(mends: Mapping[str, int]) -> list[str]:
    return [_(label).format(count=mends[mend]) for mend, label in _LABELS.items() if mends.get(mend)]
