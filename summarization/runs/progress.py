import time
from collections import Counter
from dataclasses import dataclass, field

from summarization.llm.messages import Request
from summarization.runs.jobs import Unit

PRIOR_STEPS = 5  # how much the estimate weighs against what has happened


@dataclass
class Progress:
    """Counted in calls. What is left follows the rate at which planned steps have turned into calls so far."""

    units: list[Unit]
    answered: int = 0
    replayed: int = 0
    spent: float = 0.0
    started: float = field(default_factory=time.monotonic)
    steps_taken: Counter[int] = field(default_factory=Counter)
    finished: set[int] = field(default_factory=set)

    @property
    def total(self) -> int:
        return self.done + self._calls_left()

    @property
    def done(self) -> int:
        return sum(unit.calls for unit in self.units if unit.done) + self.answered

    @property
    def seconds_left(self) -> int | None:
        paid_for = self.answered - self.replayed
        return round((time.monotonic() - self.started) / paid_for * self._calls_left()) if paid_for > 0 else None

    def advance(self, unit: Unit, *, replayed: bool, request: Request) -> None:
        self.answered += 1
        if replayed:
            self.replayed += 1
        if request.attempt == 1 and not request.is_extra:
            self.steps_taken[unit.book.pk] += 1

    def finish(self, unit: Unit) -> None:
        self.finished.add(unit.book.pk)

    def _calls_left(self) -> int:
        left = [unit for unit in self.units if not unit.done and unit.book.pk not in self.finished]
        if not left:
            return 0
        expected = sum(unit.calls for unit in left) / sum(unit.steps or unit.calls for unit in left)
        rate = (self.answered + expected * PRIOR_STEPS) / (self.steps_taken.total() + PRIOR_STEPS)
        steps = sum(max(1, (unit.steps or unit.calls) - self.steps_taken[unit.book.pk]) for unit in left)
        return max(len(left), round(steps * rate))
