"""How often each kind of error was marked."""

from collections import Counter

from scoring.analysis.readings import Reading


class ErrorCounts:
    """In some readings, of which at least one has a verdict."""

    def __init__(self, readings: list[Reading]) -> None:
        marks = [mark for reading in readings for mark in reading.marks]
        self.annotations = len(marks)
        self.sentences = sum(reading.judged for reading in readings)
        self.by_type = Counter(name for mark in marks for name in mark.types)
        self.by_severity = Counter(mark.severity for mark in marks)

    def lacks_labels(self, found: Counter[str]) -> bool:
        """`found` is `by_type` or `by_severity`. If no mark has a label, a rate of 0 would be misleading."""
        return self.annotations > 0 and set(found) <= {""}

    def per_100_sentences(self, count: int) -> float:
        return 100 * count / self.sentences
