"""The source as a judge gets it: whole, or the passages retrieved for the sentences that it is asked about."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import Formatter
from typing import Any

from scoring.judge.templates import literal
from summarization.llm.messages import CallFailed
from summarization.text.passages import find_quote, index_of
from summarization.text.translation import gettext as _

PASSAGES_EACH = 3
_NOTICE = "These are only some passages of the source, in their order. A search found them, and it can miss."


@dataclass(frozen=True)
class Source:
    text: str
    is_whole: bool = True

    @property
    def shown(self) -> str:
        return "whole" if self.is_whole else "passages"

    def put_into(self, template: str, sentences: Iterable[str]) -> str:
        """The template with its `{source}` filled in, and its other slots left."""
        pieces = []
        for before, slot, _spec, _conversion in Formatter().parse(template):
            pieces.append(literal(before))
            if slot is not None:
                pieces.append(literal(self._for(sentences)) if slot == "source" else f"{{{slot}}}")
        return "".join(pieces)

    def locate(self, quote: str) -> dict[str, Any]:
        """As evidence. A quote that is not in the source is kept without offsets, so that it can be counted."""
        if span := find_quote(quote, self.text):
            return {"start": span[0], "end": span[1], "quote": self.text[span[0] : span[1]]}
        return {"start": None, "end": None, "quote": quote}

    def _for(self, sentences: Iterable[str]) -> str:
        if self.is_whole:
            return self.text
        index = index_of(self.text)
        spans = {span for sentence in sentences for span in index.related(sentence, PASSAGES_EACH)}
        if not spans:
            raise CallFailed(
                _(
                    "The source is too long for the model’s context window, and none of its passages shares a word "
                    "with the text."
                )
            )
        return "\n\n[…]\n\n".join([_NOTICE, *(self.text[start:end].strip() for start, end in sorted(spans))])
