"""What a study judges, and in which words. A built-in protocol is one module and one line here."""

from collections.abc import Iterator
from dataclasses import asdict

from annotation.protocols import coherence, faithfulness, translation
from annotation.protocols.base import REMARKS, Protocol, Words
from summarization.text.translation import gettext

PROTOCOLS: dict[str, Protocol] = {
    "coherence": coherence.PROTOCOL,
    "faithfulness": faithfulness.PROTOCOL,
    "translation": translation.PROTOCOL,
}


def in_readers_language(text: str) -> str:
    """Studies store the built-in texts in English, and show them translated. Anyone's own words stay as they are."""
    return gettext(text) if text in _BUILT_IN_TEXTS else text


def weights_in_words(protocol: Protocol) -> str:
    return ", ".join(f"{in_readers_language(name)} {protocol.weights[name]:g}" for name in protocol.severities)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _texts_in(part)


_BUILT_IN_TEXTS = set(
    _texts_in([*(protocol.stored() for protocol in PROTOCOLS.values()), REMARKS, asdict(Words())])
) - {""}
