"""Reading a judge's reply. Its form may vary, but what is unclear is unreadable, never clean."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from scoring.judge.mending import Mend, Unreadable
from scoring.judge.numbering import sentences_quoted
from scoring.judge.spelling import names_in, read_types, simplified
from summarization.llm import json_replies
from summarization.text.cleaning import normalize
from summarization.text.translation import gettext as _

_CLEAN = r"(?:there (?:is|are) )?no (?:confusion|questions?)(?: here| found| detected)?"
_NO_CONFUSION = re.compile(rf"\W*+{_CLEAN}\W*+", re.IGNORECASE)
_NOTHING = re.compile(rf"\W*+(?:{_CLEAN}|none|null|n/a)?\W*+", re.IGNORECASE)
_LABEL = re.compile(r"(?:^|(?<=[\s*_]))(questions?|types?)[*_ ]{0,4}:[*_]{0,4}", re.IGNORECASE)
_OPENS_CLEAN = re.compile(rf"\W*+{_CLEAN}\s*+(?:[^\w\s]|$)", re.IGNORECASE)
_REMARK = re.compile(r"\([^()]*+\)|(?:\s[-–—]\s|[:—]|\b(?:not|because|rather than)\b).*", re.IGNORECASE)
_VERDICT_OPENING = re.compile(r'\{[^{}]*?"confusing"')


class Verdict(NamedTuple):
    confusing: bool
    questions: str = ""
    types: tuple[str, ...] = ()


def read_verdicts(
    reply: str, sentences: Sequence[str], type_names: Sequence[str], mends: Counter[str]
) -> dict[int, Verdict]:
    """The verdicts that can be read, by index into `sentences`. Raises `Unreadable`."""
    entries = list(_json_entries(reply, mends))
    if len(sentences) == 1 and len(_VERDICT_OPENING.findall(reply)) > len(entries):
        return {}  # the one that could be read may be the prompt's example, echoed
    if not entries and len(sentences) == 1:
        entries = _labelled_entries(reply, type_names)
    found: dict[int, list[Verdict | None]] = {}
    for entry, index in zip(entries, _indexes_of(entries, sentences, mends), strict=True):
        if index is not None:
            found.setdefault(index, []).append(_verdict(entry, type_names, mends))
    return {
        index: verdict
        for index, verdicts in found.items()
        if (verdict := verdicts[0]) and all(other and other.confusing == verdict.confusing for other in verdicts)
    }


def json_values(reply: str, mends: Counter[str]) -> Iterator[Any]:
    """The objects and lists in a reply, in code fences or among prose. Their keys are in lower case."""
    return json_replies.json_values(reply, partial(_object, mends))


def _object(mends: Counter[str], pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON's own rule, that the last of two values wins, would be a guess."""
    fields: dict[str, Any] = {}
    for spelling, value in pairs:
        key = spelling.strip().lower()
        if key in fields:
            if fields[key] != value:
                raise Unreadable(_("The key “{key}” is given twice, with different values.").format(key=key[:40]))
            mends[Mend.REPEATED_KEY] += 1
        fields[key] = value
    return fields


def _json_entries(reply: str, mends: Counter[str]) -> Iterator[dict[str, Any]]:
    """Objects that look like verdicts, also inside a wrapper."""
    for value in json_values(reply, mends):
        if isinstance(value, dict):
            wrapped = [item for inner in value.values() if isinstance(inner, list) for item in inner]
            value = [value, *wrapped]
        for entry in value:
            if isinstance(entry, dict) and ("confusing" in entry or {"questions", "types"} <= entry.keys()):
                yield entry


def _labelled_entries(reply: str, type_names: Sequence[str]) -> list[dict[str, Any]]:
    """The paper's form: a "Questions:" line and a "Types:" line."""
    if _NO_CONFUSION.fullmatch(reply):
        return [{"confusing": False}]
    _before, *parts = _LABEL.split(reply)
    if [label.lower()[0] for label in parts[::2]] != ["q", "t"]:
        return []
    questions, types = parts[1].strip(" \n*_#-"), parts[3].strip()
    known = _listed_types(types, type_names)
    if _OPENS_CLEAN.match(questions) and "?" not in questions:
        first_line = types.partition("\n")[0]
        agrees = _NOTHING.fullmatch(first_line) or _OPENS_CLEAN.match(first_line)
        return [{"confusing": False}] if agrees and not known else []
    # There are endless ways to say "no questions", so only a known type shows that these are questions.
    if not known or _NOTHING.fullmatch(questions) or _OPENS_CLEAN.match(types):
        return []
    return [{"confusing": True, "questions": questions, "types": known}]


def _listed_types(text: str, type_names: Sequence[str]) -> list[str]:
    """Those on the first line, and on the lines below while they go on with a list. Remarks on them name none."""
    found: list[str] = []
    for number, line in enumerate(text.partition("\n\n")[0].split("\n")):
        listed = _REMARK.sub("", line)
        known = names_in(listed, type_names)
        words = set(re.findall(r"[^\W\d_]+", simplified(listed))) - {"and"}
        is_only_types = words <= set(re.findall(r"[^\W\d_]+", simplified(" ".join(known))))
        if number and not is_only_types:
            break
        found += known
    return found


def _indexes_of(entries: list[dict[str, Any]], sentences: Sequence[str], mends: Counter[str]) -> list[int | None]:
    """A quoted sentence overrules its number. Once one number is wrong, no number is trusted without its sentence."""
    numbered = [_numbered(entry, sentences) for entry in entries]
    quoted = [sentences_quoted(str(entry.get("sentence", "")), sentences) for entry in entries]
    pairs = list(zip(numbered, quoted, strict=True))
    is_misnumbered = any(index == -1 or (own and index is not None and index not in own) for index, own in pairs)
    indexes: list[int | None] = []
    for index, own in pairs:
        if len(own) == 1:
            mends[Mend.NUMBER] += index not in (None, own[0])
            indexes.append(own[0])
        elif index is not None and index < len(sentences) and not is_misnumbered:
            indexes.append(index)
        else:
            indexes.append(None)
    return indexes


def _numbered(entry: dict[str, Any], sentences: Sequence[str]) -> int | None:
    """The index that its number gives, which is -1 if the model counted from 0."""
    number = str(entry.get("sentence_num", 1 if len(sentences) == 1 else "")).strip(". ")
    return int(number) - 1 if re.fullmatch(r"[0-9]{1,4}", number) else None


def _verdict(entry: dict[str, Any], type_names: Sequence[str], mends: Counter[str]) -> Verdict | None:
    questions, types = as_text(entry.get("questions"), " "), as_texts(entry.get("types"))
    if questions is None or types is None:
        return None
    has_content = bool(questions or types)
    said = entry.get("confusing", has_content)
    said = {"true": True, "yes": True, "false": False, "no": False}.get(str(said).lower())
    # Asked for a flag and a question, a judge that gives only the flag has copied the form.
    if said != has_content or (said and "confusing" in entry and not questions):
        return None
    if "confusing" not in entry and has_content and _NO_CONFUSION.fullmatch(str(entry["questions"])):
        return None
    known = read_types(types, type_names, mends)
    if "confusing" not in entry and has_content and not known:
        return None  # as in the two-line form
    if not known and "no confusion" in " ".join([questions, *types]).lower():
        return None  # some other way of saying that it is clean, or not
    return Verdict(has_content, questions, known)


def as_text(value: Any, separator: str) -> str | None:
    texts = as_texts(value)
    return None if texts is None else normalize(separator.join(texts))


def as_texts(value: Any) -> list[str] | None:
    """Empty for any way of saying "nothing"; None for something that is not text."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        return None
    return [item for item in items if not _NOTHING.fullmatch(item)]
