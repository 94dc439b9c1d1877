"""What an estimator returns, and the levels that all of them use."""

from typing import NamedTuple

from summarization.text.translation import gettext as _

CONFIDENCE = 0.95
ALPHA = 0.05
CLEARLY = 0.01  # the level of the checks on a test's assumptions
POWER = 0.8
FEWEST_BOOKS = 5  # for an interval or a test
DIGITS = 9  # values that agree to this many decimals differ only by rounding error


class Estimate(NamedTuple):
    """None stands for what the data cannot tell."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0

    @property
    def is_clear_of_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    @property
    def width(self) -> float:
        """Of its interval; 0 without one."""
        return 0 if self.low is None or self.high is None else self.high - self.low

    def within(self, least: float, most: float) -> "Estimate":
        value, low, high = (None if end is None else min(most, max(least, end)) for end in self[:3])
        return Estimate(value, low, high, self.n)

    def negated(self) -> "Estimate":
        value, high, low = (None if end is None else -end for end in self[:3])
        return Estimate(value, low, high, self.n)

    def describe(self, digits: int = 1) -> str:
        if self.value is None:
            return _("undefined")
        interval = "" if self.low is None else f" [{self.low:z.{digits}f}, {self.high:z.{digits}f}]"
        return f"{self.value:z.{digits}f}{interval}"
