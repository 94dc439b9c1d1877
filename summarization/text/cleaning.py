"""The one form in which text is stored, and how long it is."""

import re
from contextlib import suppress

# PostgreSQL cannot hold NUL, UTF-8 cannot hold a lone surrogate, and browsers drop or replace both.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SPACE_OR_X = b"".join(b" " if bytes([byte]).isspace() else b"x" for byte in range(256))
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
KANA_AND_HAN = "\u3040-\u30ff\u3400-\u9fff"  # for a character class
_UNSPACED = re.compile(f"[{KANA_AND_HAN}]")


def storable(text: str) -> str:
    """Replace what cannot be stored, character for character."""
    with suppress(UnicodeEncodeError):
        if b"\0" not in text.encode():  # much quicker than the search
            return text
    return _UNSTORABLE.sub("\ufffd", text)


def normalize(text: str) -> str:
    """Line ends become LF, as in a browser, and white space at both ends goes."""
    return _unify_line_ends(storable(text)).strip()


def with_plain_spaces(text: str) -> str:
    return text if text.isascii() else with_spaces_for(text, _WIDE_SPACES)


def with_spaces_for(text: str, characters: str) -> str:
    for character in characters:  # ten times as quick as one pattern for them all
        text = text.replace(character, " ")
    return text


def count_words(text: str) -> int:
    """Chinese and Japanese have no spaces, so two of their characters count as a word."""
    text = with_plain_spaces(text)
    words = f" {text}".encode(errors="replace").translate(_SPACE_OR_X).count(b" x")  # twice as quick as splitting
    return words + len(_UNSPACED.findall(text)) // 2 if len(text) > 8 * words else words


def normalized_offset(raw: str, offset: int) -> int:
    """Where an offset into `raw` lands in `normalize(raw)`."""
    return min(len(_unify_line_ends(raw[:offset]).lstrip()), len(normalize(raw)))


def _unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
