"""One person's results in a Label Studio task, as annotations on the words that they marked."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from plothole.exchange.imports.batch import Quote, need, texts
from summarization.errors import Refused
from summarization.text.cleaning import normalize, normalized_offset

Result = dict[str, Any]
_READ = {"start", "end", "text", "choices", "labels", "taxonomy"}


@dataclass
class _Region:
    """One span. Label Studio spreads it over several results that share an id."""

    quote: Quote
    questions: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)


def annotations_in(
    results: list[Result], data: dict[str, Any], key: str, remarks: Counter[str]
) -> Iterator[tuple[list[Quote], str, list[str]]]:
    """The quotes, question and types of each. `data[key]` is the summary, and `remarks` counts what is not taken."""
    by_id = defaultdict(list)
    for result in results:
        value = result.get("value")
        if isinstance(value, dict) and "start" in value:
            by_id[str(result.get("id"))].append(result)
        elif result.get("type") != "relation":
            name = str(result.get("from_name"))[:40]
            remarks[_("an answer to “{name}” belongs to no span, and is left out").format(name=name)] += 1
        elif result.get("labels"):
            remarks[_("a relation’s label is left out")] += 1
    regions = {name: _region(parts, data, key, remarks) for name, parts in by_id.items()}
    pairs = [(str(r.get("from_id")), str(r.get("to_id"))) for r in results if r.get("type") == "relation"]
    paired = {name for pair in pairs for name in pair}
    if not paired <= regions.keys():
        raise Refused(_("A relation points to a span that is not in the export."))
    groups = {frozenset(pair): pair for pair in pairs}.values()
    for names in [*((name,) for name in regions if name not in paired), *groups]:
        if parts := [region for name in names if (region := regions[name])]:
            question = " ".join(dict.fromkeys(question.strip() for part in parts for question in part.questions))
            yield [part.quote for part in parts], question, [name for part in parts for name in part.types]


def _region(results: list[Result], data: dict[str, Any], key: str, remarks: Counter[str]) -> _Region | None:
    quote = _quote(results, data, key, remarks)
    if quote is None:
        remarks[_("a span in a text other than the summary is left out")] += 1
        return None
    questions, notes, choices, labels = [], [], [], []
    for result in results:
        value, meta = result["value"], result.get("meta")
        if result.get("type") == "textarea":
            questions += texts(value.get("text"), _("A question"))
        if isinstance(meta, dict):
            notes += texts(meta.get("text"), _("A note"))
        choices += texts(value.get("choices"), _("A choice"))
        for path in need(value.get("taxonomy", []), list, "“taxonomy”"):
            choices += texts(path, _("A taxonomy’s entry"))[-1:]
            remarks[_("a taxonomy’s entry is imported as a type, without its parents")] += 1
        labels += [name for name in texts(value.get("labels"), _("A label")) if name.lower() != "confusing"]
        unread = [name[:40] for name in value if name not in _READ]
        remarks.update(_("a span’s “{name}” is left out").format(name=name) for name in unread)
    # Some projects give the types as labels; others have one label for every span, and choices for the types.
    if choices:
        remark = _("the label “{name}” is left out, because the types come from the choices")
        remarks.update(remark.format(name=name[:40]) for name in labels)
    if questions and notes:
        remarks[_("a note beside a span’s question is left out")] += 1
    return _Region(quote, questions or notes, [name for name in choices or labels if name.lower() != "confusing"])


def _quote(results: list[Result], data: dict[str, Any], key: str, remarks: Counter[str]) -> Quote | None:
    """None if the span is on another of the task's texts."""
    first, raw = results[0], data[key]
    if "startOffset" in first["value"]:
        raise Refused(
            _("Its spans were made with HyperText, whose offsets point into HTML. Only Text can be imported.")
        )
    if data.get(str(first.get("to_name")), raw) != raw:
        return None
    start, end = (need(first["value"].get(name), int, f"“{name}”") for name in ("start", "end"))
    exported = (result["value"].get("text") for result in results if result.get("type") != "textarea")
    words = next((text for text in exported if isinstance(text, str) and text.strip()), "")
    if quote := _at_offsets(raw, start, end, words):
        if not words and ("\r" in raw or max(raw) > "\uffff"):
            remarks[
                _("a span has no text to check its offsets against, so the offsets are read as Unicode code points")
            ] += 1
        return quote
    if not words:
        raise Refused(_("The span {start} to {end} is outside the text.").format(start=start, end=end))
    if any(isinstance(other, str) and _at_offsets(other, start, end, words) for other in data.values()):
        return None
    remarks[_("a span’s offsets do not match its text, so the span is found by searching for its text")] += 1
    return Quote(words if words in raw else words.replace("\\n", "\n"))


def _at_offsets(raw: str, start: int, end: int, words: str) -> Quote | None:
    """Offsets count code points or UTF-16, and a CRLF as two or as one. The words tell which."""
    for text in (raw, raw.replace("\r\n", "\n")):
        for first, last in ((start, end), (_from_utf16(text, start), _from_utf16(text, end))):
            if 0 <= first < last <= len(text) and (not words or _letters(text[first:last]) == _letters(words)):
                first, last = normalized_offset(text, first), normalized_offset(text, last)
                return Quote(normalize(raw)[first:last], first, last)
    return None


def _from_utf16(text: str, offset: int) -> int:
    before = text.encode("utf-16-le", "surrogatepass")[: 2 * offset]
    return len(before.decode("utf-16-le", "surrogatepass")) if len(before) == 2 * offset else offset


def _letters(text: str) -> str:
    """The export writes a line end as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())
