"""The order in which a person would read chapter files: 2 before 10, and a prologue first."""

import re
import unicodedata
from pathlib import PurePosixPath

_OPENING = re.compile(
    r"(?:prologue|prolog|preface|foreword|intro|introduction|프롤로그|서문|서장|머리말|プロローグ|序章|楔子)\b"
)
_CLOSING = re.compile(r"(?:epilogue|epilog|에필로그|종장|エピローグ|終章|终章|尾声)\b")
_AFTER_THE_STORY = re.compile(r"(?:afterword|appendix|후기|あとがき|後記|后记)\b")
_HAN_NUMERAL = "[〇零一二三四五六七八九十百千]{1,12}"
_HAN_NUMBER = re.compile(rf"(?<=[第卷巻]){_HAN_NUMERAL}|^{_HAN_NUMERAL}(?=[章回話话]|\b)")  # not the 三 of 三国演义
_HAN_DIGITS = {"零": 0} | {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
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
_ROMAN_AT_THE_END = re.compile(r"(?<= )[ivxlc]+$")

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
    words = _ROMAN_AT_THE_END.sub(lambda match: str(_NUMBERS.get(match[0], match[0])), words)
    words = _HAN_NUMBER.sub(lambda match: str(_han_value(match[0])), words)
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
    if _AFTER_THE_STORY.search(unnumbered):
        return 2, pieces
    return 0, pieces


def _han_value(numeral: str) -> int:
    """As Chinese and Japanese write 21: 二十一 or 二一."""
    total = digits = 0
    for character in numeral:
        if character in _HAN_UNITS:
            total += (digits or 1) * _HAN_UNITS[character]
            digits = 0
        else:
            digits = digits * 10 + _HAN_DIGITS[character]
    return total + digits
