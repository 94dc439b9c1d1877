"""What `plothole.score` returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from plothole.api.judging import Judged
from scoring.judge.marks import Judgement
from scoring.stats.intervals import mean_of
from scoring.stats.score import summary_score, verdict_of
from scoring.stats.trigrams import repeated_share, trigrams
from summarization.text.cleaning import count_words
from summarization.text.markup import quote_as_seen
from summarization.text.sentences import span_fields
from summarization.text.tokens import ENCODING

Row = dict[str, Any]


@dataclass(frozen=True)
class Score:
    """The score is the mean over summaries, from 0 to 100. What the data leaves undefined is None."""

    score: float | None
    low: float | None
    high: float | None
    cost: float | None  # of this use alone, in US dollars
    failed_sentences: int
    mended: dict[str, int] = field(repr=False, kw_only=True)  # slips in the replies, by kind
    signature: str = field(repr=False, kw_only=True)  # scores compare only where this is equal
    summaries: list[Row] = field(repr=False)
    sentences: list[Row] = field(repr=False)
    annotations: list[Row] = field(repr=False)


def score_of(judged: Judged, system: str) -> Score:
    return _Tables(judged, system).result()


@dataclass(frozen=True)
class _Tables:
    """Rows with the columns of the exports that have the same names."""

    judged: Judged
    system: str

    def result(self) -> Score:
        judgements = self.judged.systems[self.system]
        summaries: list[Row] = []
        sentences, annotations = [], []
        for (book, text), judgement in judgements.items():
            about = {"book": book, "system": self.system}
            by = {"source": "judge", "rater": self.judged.model}
            summaries.append(about | self._summary(text, judgement))
            sentences += [about | place | by | said for place, said in self._sentences(text, judgement)]
            annotations += [about | by | row for row in self._annotations(text, judgement)]
        # In order of book, as in the app, since the order decides the resamples.
        scores = [row["score"] for row in sorted(summaries, key=lambda row: row["book"]) if row["score"] is not None]
        value, low, high, _ = mean_of(scores)
        failed = sum(row["failed_sentences"] for row in summaries)
        mends = sum((judgement.mends for judgement in judgements.values()), Counter[str]())
        mended = {str(kind): count for kind, count in mends.items()}
        return Score(
            score=value,
            low=low,
            high=high,
            cost=self.judged.cost,
            failed_sentences=failed,
            mended=mended,
            signature=self.judged.signature,
            summaries=summaries,
            sentences=sentences,
            annotations=annotations,
        )

    def _summary(self, text: str, judgement: Judgement) -> Row:
        tokenizer = self.judged.judge.tokenizer
        judged = len(judgement.sentences) - len(judgement.failures)
        counts = {"sentences": judged, "flagged": len(judgement.flagged), "annotations": len(judgement.annotations)}
        return {
            "text": text,
            "sentences": len(judgement.sentences),
            "words": count_words(text),
            "tokens": tokenizer.count(text) if tokenizer.name == ENCODING else None,
            "repeated_trigrams": repeated_share(trigrams(text)),
            "novel_trigrams": None,
            "method": "",
            "flaw": "",
            "language": self.judged.language,
            "score": summary_score("sentences", **counts) if judged else None,
            "failed_sentences": len(judgement.failures),
            "source_shown": judgement.source_shown,
        }

    def _sentences(self, text: str, judgement: Judgement) -> Iterator[tuple[Row, Row]]:
        flagged, probabilities = judgement.flagged, judgement.probabilities
        for index, (start, end) in enumerate(judgement.sentences):
            place = {"sentence": index + 1, "start": start, "end": end, "text": text[start:end]}
            probability = probabilities[index] if self.judged.judge.kind.HAS_PROBABILITIES else None
            verdict = verdict_of(index, flagged, judgement.failures)
            yield place, {"verdict": verdict, "credit": "", "probability": probability}

    def _annotations(self, text: str, judgement: Judgement) -> Iterator[Row]:
        for mark in judgement.annotations:
            row = span_fields(text, mark.spans)
            row["quote_as_seen"] = quote_as_seen(text, row["start"], row["end"], row["quote"])
            row["quote_2_as_seen"] = quote_as_seen(text, row["start_2"], row["end_2"], row["quote_2"])
            row |= {"question": mark.question, "types": list(mark.types), "probability": mark.probability}
            yield row | {"severity": mark.severity, "evidence": list(mark.evidence)}
