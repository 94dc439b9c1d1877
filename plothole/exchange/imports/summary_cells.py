"""What programs leave in a cell in place of a text: an error, a placeholder or a printed list."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from summarization.errors import Refused
from summarization.text.summaries import clean_summary

# Spreadsheets translate their errors, but keep the form: #NAME?, #¡VALOR!, #ССЫЛКА!, #N/D.
_LIKE_AN_ERROR = re.compile(r"#[¡¿]?[\w/.]{1,25}[!?]|#\w/\w")
_KNOWN_ERRORS = re.compile(
    r"#(?:NAME\?|N/A|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)|"
    r"#(?:NV|YOK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|GETTING_DATA|ERROR|FMT|#{2,})|(?:Err|Fehler) ?: ?[57]\d\d"
)
_PLACEHOLDERS = {"nan", "none", "null", "na", "n/a", "<na>", "nat", "nil", "undefined", "\\n", "[object object]"}
_LONGEST_PLACEHOLDER = max(map(len, _PLACEHOLDERS))

_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ITEM = rf"(?:np\.str_\((?:{_STRING})\)|{_STRING})"
_ITEMS = rf"\s*(?:{_ITEM}\s*(?:,\s*)?)*"  # numpy prints no commas
_LIST = re.compile(rf"\[({_ITEMS})\]|array\(\[({_ITEMS})\](?:,\s*dtype=[^()]*)?\)|c\(({_ITEMS})\)")
_BEGINS_AS_A_LIST = re.compile(rf"""\[\s*(?:[\[{{]\s*['"]|{_ITEM}\s*(?:,\s*)?(?:['"]|\.\.\.|None|nan|null))""")
_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]['"”’»)」』]*$""")


def refuse_error_value(value: Any, column: str) -> None:
    if not isinstance(value, str) or len(value) > 40:
        return
    value = value.strip()
    # A title or a translated post may be "#WOW!". A summary is not.
    seems_one = column == "summary" and _LIKE_AN_ERROR.fullmatch(value) and value.isupper()
    if seems_one or _KNOWN_ERRORS.fullmatch(value):
        problem = _(
            "“{column}” contains {value}, which is a spreadsheet error. Put the text back, or remove the error."
        )
        raise Refused(problem.format(column=column, value=value))


def ends_a_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-10:]))


def summary_in(value: str | list[Any], notes: list[str]) -> str:
    """The text that a cell stands for."""
    items = value if isinstance(value, list) else _printed_list(value)
    if items is None:
        return _checked(str(value))
    if not all(isinstance(item, str) for item in items):
        raise Refused(_not_sentences())
    sentences = [_checked(item).strip() for item in items if item.strip()]
    words = sum(sentence.isascii() and sentence.isalpha() for sentence in sentences)
    if words > len(sentences) / 2:
        raise Refused(_not_sentences())
    note = _("Where a summary is a list, its items are read as its sentences.")
    if note not in notes:
        notes.append(note)
    # A line end keeps a sentence with no full stop apart from the next.
    return "".join(sentence + (" " if ends_a_sentence(sentence) else "\n") for sentence in sentences)


def _checked(text: str) -> str:
    refuse_error_value(text, "summary")
    value = text.strip()
    if len(value) <= _LONGEST_PLACEHOLDER and value.lower() in _PLACEHOLDERS:
        problem = _("The summary is “{value}”, which programs write for a missing value. Fill it in, or remove it.")
        raise Refused(problem.format(value=value))
    return text


def _printed_list(cell: str) -> list[Any] | None:
    """As Python, numpy, R and JSON write a list of strings."""
    if not cell.lstrip().startswith(("[", "array([", "c(")):
        return None
    cell = clean_summary(cell)  # which limits its length
    with suppress(ValueError, RecursionError):
        items = json.loads(cell)
        if all(isinstance(item, str) for item in items):
            return list(items)
    if found := _LIST.fullmatch(cell):
        try:
            return [ast.literal_eval(string) for string in re.findall(_STRING, found[found.lastindex or 1])]
        except (SyntaxError, ValueError):
            raise Refused(_not_sentences()) from None
    if _BEGINS_AS_A_LIST.match(cell):
        raise Refused(_not_sentences())
    return None


def _not_sentences() -> str:
    return _(
        "The summary looks like a list, but is not a complete list of sentences. Put its plain text into the cell."
    )
