"""A protocol as a TOML file, which people edit and share. docs/protocols.md describes it."""

import os
import re
import tomllib
from collections.abc import Collection
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from annotation.protocols import PROTOCOLS
from annotation.protocols.base import COHERENCE, MESSAGES, REMARKS, Protocol, TypeText, Words, usual_weights
from annotation.protocols.rewordings import in_todays_words
from summarization.errors import Refused
from summarization.text.cleaning import normalize
from summarization.text.decoding import decode
from summarization.text.translation import gettext as _
from summarization.text.translation import gettext_noop

MAX_BYTES = 200_000
MAX_ERROR_TYPES = 30
MOST_OF_A_LIST = 10  # conditions, severities or criteria
MOST_WEIGHT = 100
_KEY = re.compile(r"[a-z][a-z0-9_-]{0,29}")
_TAKEN_KEYS = {*REMARKS, *MESSAGES}  # which a comparison's draft uses too
_MUST_BE = {
    bool: gettext_noop("“{name}” must be true or false."),
    list: gettext_noop("“{name}” must be a list."),
    dict: gettext_noop("“{name}” must be a table."),
}
T = TypeVar("T")


def find_protocol(given: str | os.PathLike[str]) -> Protocol:
    """By a built-in one's name, or a file's path."""
    if isinstance(given, str) and given in PROTOCOLS:
        return PROTOCOLS[given]
    if not Path(given).is_file():
        raise Refused(
            _("“{name}” is neither a file nor one of these protocols: {known}.").format(
                name=given, known=", ".join(PROTOCOLS)
            )
        )
    with Path(given).open("rb") as file:
        return read_protocol(file.read(MAX_BYTES + 1))


def write_protocol(protocol: Protocol) -> str:
    content = asdict(protocol) | {"types": [one._asdict() for one in protocol.types]}
    return tomli_w.dumps(content, multiline_strings=True)


def read_protocol(data: bytes) -> Protocol:
    if len(data) > MAX_BYTES:
        raise Refused(_("A protocol file has at most {size} kB.").format(size=MAX_BYTES // 1000))
    try:
        content = tomllib.loads(decode(data))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(_("The protocol is not valid TOML: {error}.").format(error=error)) from None
    _check_known(content, [field.name for field in fields(Protocol)])
    words = _get(content, "words", dict, {})
    _check_known(words, asdict(Words()))
    words = {name: _text(value, name) for name, value in words.items()}
    protocol = Protocol(
        name=_key(_text(content.get("name"), "name"), "name"),
        judges=_text(content.get("judges"), "judges"),
        conditions=tuple(_text(one, "conditions") for one in _some(content, "conditions", list, MOST_OF_A_LIST)),
        types=tuple(map(_type, _some(content, "types", list, MAX_ERROR_TYPES))),
        guidelines=_text(content.get("guidelines", ""), "guidelines", longest=50_000, may_be_empty=True),
        needs_question=_get(content, "needs_question", bool, True),
        severities=_named(content, "severities") if content.get("severities") else {},
        shows_source=_get(content, "shows_source", bool, False),
        words=Words(**in_todays_words(words)),
    )
    protocol = replace(protocol, weights=_weights(content, protocol.severities))
    if "criteria" in content:
        protocol = replace(protocol, criteria=_named(content, "criteria"))
    _check_whole(protocol)
    return protocol


def check_weights(weights: Collection[Any]) -> None:
    are_in_range = all(type(weight) in (int, float) and 0 <= weight <= MOST_WEIGHT for weight in weights)
    if not (are_in_range and any(weights)):
        raise Refused(_("Weights are numbers from 0 to {most}, and not all of them 0.").format(most=MOST_WEIGHT))


def _check_whole(protocol: Protocol) -> None:
    names = [one.name.casefold() for one in protocol.types]
    if repeated := [name for name in names if names.count(name) > 1 or name in protocol.severities]:
        raise Refused(_("“{name}” appears twice among the types and severities.").format(name=repeated[0]))
    if taken := _TAKEN_KEYS & protocol.criteria.keys():
        raise Refused(_("“{key}” cannot be the key of a criterion. Choose another.").format(key=min(taken)))
    papers = PROTOCOLS[COHERENCE]
    as_the_paper = replace(protocol, types=papers.types, guidelines=papers.guidelines, criteria=papers.criteria)
    if protocol.is_coherence and as_the_paper != papers:
        raise Refused(
            _("Under the name “coherence” only types, guidelines and criteria may change. Choose another name.")
        )
    if not protocol.is_coherence and papers.words.score.casefold() in protocol.words.score.casefold():
        raise Refused(_("Only the coherence score is called BooookScore. Give “score” another word."))


def _weights(content: dict[str, Any], severities: Collection[str]) -> dict[str, float]:
    given = _get(content, "weights", dict, {})
    if not given:
        return usual_weights(severities)
    if given.keys() != set(severities):
        known = ", ".join(severities) or _("none")
        raise Refused(
            _("“weights” needs a number for each severity and nothing else. There are: {known}.").format(known=known)
        )
    check_weights(given.values())
    return given


def _type(given: Any) -> TypeText:
    if not isinstance(given, dict):
        raise Refused(_("Each of the types is a table with a name and a definition."))
    _check_known(given, TypeText._fields)
    name = " ".join(_text(given.get("name"), "types.name", longest=60).split())
    if set(name) & set(",;|"):
        problem = _("“{name}” cannot be a type: commas, semicolons and bars separate types in files.")
        raise Refused(problem.format(name=name))
    definition, example = (_text(given.get(part, ""), part, may_be_empty=True) for part in ("definition", "example"))
    return TypeText(name, definition, example)


def _named(content: dict[str, Any], name: str) -> dict[str, str]:
    return {_key(key, name): _text(text, name) for key, text in _some(content, name, dict, MOST_OF_A_LIST).items()}


def _some(content: dict[str, Any], name: str, kind: type, most: int) -> Any:
    found = _get(content, name, kind, kind())
    if not 1 <= len(found) <= most:
        problem = _("“{name}” takes from 1 to {most} entries, not {count}.")
        raise Refused(problem.format(name=name, most=most, count=len(found)))
    return found


def _get(content: dict[str, Any], name: str, kind: type[T], default: T) -> T:
    value = content.get(name, default)
    if not isinstance(value, kind):
        raise Refused(_(_MUST_BE[kind]).format(name=name))
    return value


def _text(value: Any, name: str, *, longest: int = 1000, may_be_empty: bool = False) -> str:
    if not isinstance(value, str) or not (value.strip() or may_be_empty):
        raise Refused(_("The protocol needs “{name}”, as text in quotes.").format(name=name))
    if len(value) > longest:
        problem = _("“{name}” has {count:,} characters; the limit is {most:,}.")
        raise Refused(problem.format(name=name, count=len(value), most=longest))
    return normalize(value)


def _key(key: str, where: str) -> str:
    if not _KEY.fullmatch(key):
        problem = _("“{key}” in “{name}” must be up to 30 small letters, digits and hyphens.")
        raise Refused(problem.format(key=normalize(key)[:40], name=where))
    return key


def _check_known(given: dict[str, Any], known: Collection[str]) -> None:
    if unknown := [key for key in given if key not in known]:
        problem = _("“{key}” is not allowed at that place in a protocol. The allowed keys are: {known}.")
        raise Refused(problem.format(key=normalize(unknown[0])[:40], known=", ".join(known)))
