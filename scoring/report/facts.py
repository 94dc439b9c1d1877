"""The shape of a fact about a study's past. `history.py` gathers them."""

from enum import StrEnum
from typing import NamedTuple

from scoring.results.sample import SAMPLE_FACT


class Kind(StrEnum):
    """Zips and `ImportedFact`s store these names."""

    COST = "cost"  # in US dollars. The subject is a `Stage`, and the text a `Certainty`
    SHARED_SYSTEM = "shared system"  # so what it cost is not this study's alone
    ANSWERED_CALLS = "answered calls"  # of a judge
    CALLS_WITHOUT_TEMPERATURE = "calls without temperature"
    REVISION = "revision"  # the subject is the original system, and the text the judge
    UNFINISHED_TASKS = "unfinished tasks"
    REOPENED_TASKS = "reopened tasks"  # and not submitted again
    TASKS_HANDED_BACK = "tasks handed back"
    UNTAKEN_TASKS = "untaken tasks"  # that the annotation plan calls for
    PLANNED_READERS = "planned readers"  # of each summary
    PLANNED_DOUBLE_SHARE = "planned double share"  # of the summaries, that two annotators were to read
    OUTDATED_COVERAGE = "outdated coverage"  # a summary whose key events were changed after its check
    BOOK_LEFT_OUT = "book left out"
    DRAWN_AND_LEFT_OUT = "drawn and left out"  # the subject is the seed, and the text the draw's number
    DISCARDED_SAMPLES = "discarded samples"
    SPLITS = "splits"  # how often the books were split into dev and test
    SAMPLE_STUDY = SAMPLE_FACT
    TIME_BELIEVED = "time believed"  # the share of a worker's reported time, where that is not all
    PRACTICE_TASKS = "practice tasks"
    PAY_RATE = "pay rate"  # of one task. The subject is the time of its submission
    WORKER = "worker"  # the subject is the digest of their consent text, and the text their reward
    FROM_PROLIFIC = "from prolific"  # a worker
    TASKS_ASKED = "tasks asked"  # of a worker
    WORKERS_WITHOUT_WORK = "workers without work"  # other than those who failed the practice
    COUNTED_WORKER = "counted worker"  # whose work counted, so the facts cover their time and answers
    CONSENT = "consent"  # the amount is its version, and the subject its digest
    ENTRY_ANSWER = "entry answer"  # the subject is the question
    WORKERS_ASKED = "workers asked"


class Stage(StrEnum):
    WRITING = "writing"
    JUDGING = "judging"
    COVERAGE = "coverage"


class Certainty(StrEnum):
    EXACT = "exact"
    AT_MOST = "at most"  # a call with no answer is booked at the most that it can cost
    UNPRICED = "unpriced"


class Fact(NamedTuple):
    kind: str
    amount: float = 1
    book: str = ""
    system: str = ""
    rater: str = ""
    subject: str = ""
    text: str = ""
