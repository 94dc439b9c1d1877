"""How a summary came to be, and where along the way a name was lost."""

import re
from dataclasses import dataclass

from django.db.models import Count, QuerySet, Sum

from summarization.models import Call, Run, Step, Summary
from summarization.text.scripts import pattern_of_name
from summarization.text.sentences import rough_sentences, sentences_touched

# The letters of scripts in which a name ends with its word. In Korean or Chinese it runs into what follows.
_SPACED = "A-Za-zÀ-ÖØ-öø-ɏͰ-ӿḀ-ỿ"


@dataclass
class TracedStep:
    step: Step
    calls: int
    cost: float | None
    mentions: int = 0
    first_mention: str = ""  # the sentence in which a reader would meet the name
    lost: bool = False  # what went into this step had the name, and its text does not


def calls_of(summary: Summary) -> QuerySet[Call]:
    return Call.objects.filter(run__job__in=Run.WRITING_JOBS, run__system=summary.system_id, book=summary.book_id)


def trace(summary: Summary, name: str = "") -> list[TracedStep]:
    totals = calls_of(summary).values("step").annotate(calls=Count("pk"), cost=Sum("cost"))
    spending = {row["step"]: (row["calls"], row["cost"]) for row in totals}
    traced = {step.name: TracedStep(step, *spending.get(step.name, (0, None))) for step in summary.steps.all()}
    if name:
        pattern = re.compile(f"(?<![{_SPACED}]){pattern_of_name(name)}(?![{_SPACED}])", re.IGNORECASE)
        read_it = {call.step for call in calls_of(summary) if pattern.search(call.request)}
        for row in traced.values():
            text = row.step.text
            found = list(pattern.finditer(text))
            row.mentions = len(found)
            in_sources = any(traced[source].mentions for source in row.step.sources if source in traced)
            # Steps on the lowest level read the book too. A merge's request holds background, which is no loss.
            row.lost = not found and (in_sources or (row.step.level == 0 and row.step.name in read_it))
            if found:
                sentences = rough_sentences(text)
                start, end = sentences[sentences_touched(sentences, *found[0].span())[0]]
                row.first_mention = text[start:end]
    return list(traced.values())
