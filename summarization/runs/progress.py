import time
from dataclasses import dataclass, field

from summarization.runs.jobs import Unit


@dataclass
class Progress:
    """Counted in calls. Retries and short replies move a book's true count, so each stays within its estimate."""

    units: list[Unit]
    answered: dict[int, int] = field(default_factory=dict)
    replayed: int = 0
    spent: float = 0.0
    started: float = field(default_factory=time.monotonic)

    @property
    def total(self) -> int:
        return sum(unit.calls for unit in self.units)

    @property
    def done(self) -> int:
        return sum(unit.calls if unit.done else self.answered.get(unit.book.pk, 0) for unit in self.units)

    @property
    def seconds_left(self) -> int | None:
        paid_for = sum(self.answered.values()) - self.replayed
        return round((time.monotonic() - self.started) / paid_for * (self.total - self.done)) if paid_for > 0 else None

    def advance(self, unit: Unit, *, replayed: bool) -> None:
        count = self.answered.get(unit.book.pk, 0)
        if count < unit.calls - 1:
            self.answered[unit.book.pk] = count + 1
            self.replayed += replayed

    def finish(self, unit: Unit) -> None:
        self.answered[unit.book.pk] = unit.calls
