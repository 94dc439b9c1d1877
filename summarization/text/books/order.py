"""The order in which a person would read chapter files: 2 before 10, and a prologue first."""

import re
import unicodedata
from pathlib import PurePosixPath

_OPENING = re.compile(r"(?:prologue|prolog|preface|foreword|intro|introduction|프롤로그|서문|서장|머리말)\b")
_CLOSING = re.compile(r"(?:epilogue|epilog|afterword|appendix|에필로그|종장|후기)\b")
_LAST_CHARACTER = "\U0010ffff"
_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ROMAN_UNITS = ["", *"i ii iii iv v vi vii viii ix".split()]
_ROMAN_TENS = ["", *"x xx xxx xl l lx lxx lxxx xc".split()]


def _spelled_numbers() -> dict[str, int]:
    """From 1 to 99, in English words and in Roman numerals."""
    numbers = {word: value for value, word in enumerate(_SMALL, start=1)}
    for tens, word in enumerate(_TENS, start=2):
        numbers[word] = tens * 10
        for units, unit in enumerate(_SMALL[:9], start=1):
            numbers[f"{word} {unit}"] = tens * 10 + units
    for value in range(1, 100):
        numbers[_ROMAN_TENS[value // 10] + _ROMAN_UNITS[value % 10]] = value
    return numbers


_NUMBERS = _spelled_numbers()
_LONGEST_FIRST = "|".join(sorted(_NUMBERS, key=len, reverse=True))
_SPELLED = re.compile(rf"(^|\b(?:chapter|chap|ch|part|book|volume|vol|act) )({_LONGEST_FIRST})\b")

Place = tuple[int, list[str | int]]


def place_in_book(path: str) -> tuple[list[Place], str]:
    """A key to sort by, one folder at a time."""
    parts = PurePosixPath(path).with_suffix("").parts
    return [_place_in_folder(part) for part in parts], path


def is_numbered(path: str) -> bool:
    places, _path = place_in_book(path)
    return any(len(pieces) > 1 for _section, pieces in places)


def _place_in_folder(name: str) -> Place:
    words = " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))
    words = _SPELLED.sub(lambda match: f"{match[1]}{_NUMBERS[match[2]]}", words)
    words = re.sub(r"\b(?:chapter|chap)(?= ?\d)", "ch", words)
    words = re.sub(r"(?<=\d) (?=\d)", _LAST_CHARACTER, words)  # so that 1.5 follows “1 The Lamp”
    # Text and numbers take turns, so two names always compare like with like.
    pieces: list[str | int] = []
    for piece in re.split(r"(\d{1,20})", words):
        pieces.append(int(piece) if piece.isdecimal() else piece.strip())
    unnumbered = re.split(r"\d", words)[0]  # “07 Epilogue” already has its place
    if _OPENING.search(unnumbered):
        return -1, pieces
    if _CLOSING.search(unnumbered):
        return 1, pieces
    return 0, pieces
