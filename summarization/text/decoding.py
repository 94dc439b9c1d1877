"""From the bytes that people upload to text and JSON."""

import json
import math
import re
from typing import Any

from summarization.errors import Refused
from summarization.text.translation import gettext as _

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_PROSE_BYTES = 30 * MEGABYTE  # of one book, which takes twenty times that in memory while it is read
MAX_JSON_VALUES = 5_000_000

ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 koi8-r "
    "cp932 euc-jp cp949 gb18030 big5"
).split()
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def in_megabytes(size: int) -> str:
    """Rounded up, so that a size just over a limit never reads as the limit itself."""
    tenths = math.ceil(10 * size / MEGABYTE)
    return f"{tenths / 10:,.1f}".removesuffix(".0")


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        message = _("The file is {size} MB; the limit is {limit} MB.")
        raise Refused(message.format(size=in_megabytes(size), limit=in_megabytes(MAX_FILE_BYTES)))


def check_prose_size(size: int) -> None:
    if size > MAX_PROSE_BYTES:
        message = _("The book’s text is {size} MB; the limit is {limit} MB.")
        raise Refused(message.format(size=in_megabytes(size), limit=in_megabytes(MAX_PROSE_BYTES)))


def detect_encoding(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise Refused(_("The file is not text, or its encoding is unknown. Save it as UTF-8, or name its encoding."))
    return found["encoding"]


def decode(data: bytes, declared: str = "") -> str:
    """Text with its line ends as they were, in the `declared` encoding or else the detected one."""
    encoding = declared or detect_encoding(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a")
    except UnicodeDecodeError as error:
        message = _("The file is damaged at byte {byte:,}, or is not {encoding}.")
        raise Refused(message.format(byte=error.start, encoding=encoding)) from None
    except (LookupError, ValueError):
        message = _("“{encoding}” is not a known encoding. Examples are utf-8, cp1252 and cp949.")
        raise Refused(message.format(encoding=encoding[:40])) from None


def parse_json(text: str) -> Any:
    # Parsed, a file of nothing but brackets takes thirty times its size.
    if len(text) > MAX_JSON_VALUES and _count_values(text) > MAX_JSON_VALUES:
        message = _("The JSON holds more than {limit:,} values, which is the limit.")
        raise Refused(message.format(limit=MAX_JSON_VALUES))
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_clashes)
    except json.JSONDecodeError as error:
        message = _("This is not valid JSON: {problem} at line {line}, column {column}.")
        raise Refused(message.format(problem=error.msg, line=error.lineno, column=error.colno)) from None
    except RecursionError:
        raise Refused(_("The JSON is nested too deeply.")) from None
    except ValueError:
        raise Refused(_("The JSON holds a number that is too long.")) from None


def _count_values(text: str) -> int:
    marks = sum(map(text.count, ",[{"))
    return marks if marks <= MAX_JSON_VALUES else sum(map(_JSON_STRING.sub("", text).count, ",[{"))


def _without_clashes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise Refused(_("The key “{key}” appears twice, with different values.").format(key=key[:80]))
    return found
