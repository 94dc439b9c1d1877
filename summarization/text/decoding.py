"""From the bytes that people upload to text and JSON."""

import codecs
import json
import re
from typing import Any

from summarization.errors import Refused

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_JSON_VALUES = 5_000_000

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refused(f"The file is {size // MEGABYTE} MB; the limit is {MAX_FILE_BYTES // MEGABYTE} MB.")


def decode(data: bytes, declared: str = "") -> str:
    """Text with its line ends as they were. `declared` is the encoding that the file itself names, if any."""
    text = _decode(data, declared)
    sample = text[:20_000]
    if not data.startswith(codecs.BOM_UTF8) and len(_CONTROL.findall(sample)) > max(2, len(sample) // 100):
        raise Refused("The file is not text, or its encoding is unknown. Save it as UTF-8.")
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def parse_json(text: str) -> Any:
    # Parsed, a file of nothing but brackets takes thirty times its size.
    if len(text) > MAX_JSON_VALUES and _count_values(text) > MAX_JSON_VALUES:
        raise Refused(f"The JSON holds more than {MAX_JSON_VALUES:,} values, which is the limit.")
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_clashes)
    except json.JSONDecodeError as error:
        raise Refused(f"This is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from None
    except RecursionError:
        raise Refused("The JSON is nested too deeply.") from None
    except ValueError:
        raise Refused("The JSON holds a number that is too long.") from None


def _count_values(text: str) -> int:
    marks = sum(map(text.count, ",[{"))
    return marks if marks <= MAX_JSON_VALUES else sum(map(_JSON_STRING.sub("", text).count, ",[{"))


def _without_clashes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise Refused(f"The key “{key[:80]}” stands twice, with different values.")
    return found


def _decode(data: bytes, declared: str) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            try:
                return data.decode(encoding)
            except UnicodeDecodeError as error:
                raise Refused(f"The file is damaged or cut short at byte {error.start}.") from None
    for encoding in (_unmarked_utf16(data), "utf-8", declared):
        try:
            return data.decode(encoding)
        except (ValueError, LookupError):
            continue
    return _guess(data)


def _unmarked_utf16(data: bytes) -> str:
    """In any language, the spaces and punctuation put zero bytes on one side of each pair."""
    even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
    if max(even, odd) < max(1, min(len(data), 4000) // 40) or min(even, odd) * 3 > max(even, odd):
        return "utf-8"
    return "utf-16-le" if odd > even else "utf-16-be"


def _guess(data: bytes) -> str:
    from charset_normalizer import from_bytes

    lenient = data.decode("utf-8", errors="replace")
    broken = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", errors="ignore")) > broken * 10:
        return lenient  # UTF-8 with a stray byte
    sample = data[:200_000]
    high = len(re.findall(rb"[\x80-\xff]", sample))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{2,}", sample)))
    # Detectors confuse the Latin code pages. Lone high bytes among ASCII are Windows-1252 far more often than not.
    if in_runs * 2 <= high or not re.search(rb"[\x80-\xff]{4}", sample):
        return data.decode("cp1252", errors="replace")
    if korean := _as_korean(data):
        return korean
    best = from_bytes(data, cp_isolation=["cp1252", "cp1251", "cp932", "gb18030", "big5", "cp1253", "cp1255"]).best()
    return str(best) if best else data.decode("cp1252", errors="replace")


def _as_korean(data: bytes) -> str:
    """Most double-byte text decodes as CP949, but only Korean comes out as the everyday Hangul syllables."""
    try:
        text = data.decode("cp949")
    except UnicodeDecodeError:
        return ""
    letters = [c for c in text[:20_000] if c.isalpha() and not c.isascii()]
    everyday = sum("가" <= c <= "힣" and len(c.encode("euc-kr")) == 2 for c in letters)
    return text if everyday > len(letters) * 0.9 else ""
