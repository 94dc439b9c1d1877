"""What a run that uses a batch API remembers from round to round, in `Run.batching`. A resume clears it."""

from dataclasses import dataclass, field

from summarization.llm.batches import MOST_REQUESTS
from summarization.llm.profile import HIGHEST_CAP, ModelProfile

NOTICES_KEPT = 5


@dataclass
class Rounds:
    settled: dict[str, str] = field(default_factory=dict)  # by book: what went wrong, or nothing
    misses: dict[str, int] = field(default_factory=dict)  # by replay key
    given_up: dict[str, str] = field(default_factory=dict)  # by replay key: why
    most_requests: int = MOST_REQUESTS
    unsent: int = 0  # batches in a row that did not go out
    notices: list[str] = field(default_factory=list)  # on the latest batches that failed, wholly or in part
    # What the server has been found to take.
    is_tested: bool = False
    unsupported: list[str] = field(default_factory=list)
    highest_cap: int = 0
    window: int | None = None
    counts: list[tuple[int, int]] = field(default_factory=list)
    caps_to_try: list[tuple[int, int]] = field(default_factory=list)
    lowered_caps: list[tuple[int, int]] = field(default_factory=list)

    def note(self, notice: str) -> None:
        self.notices = [*self.notices, notice][-NOTICES_KEPT:]

    def remember(self, profile: ModelProfile) -> None:
        self.unsupported = sorted(profile.unsupported)
        self.highest_cap, self.window = profile.highest_cap, profile.window
        self.counts = list(profile.counts.items())
        self.caps_to_try = list(profile.caps_to_try.items())
        self.lowered_caps = list(profile.lowered_caps.items())

    def remind(self, profile: ModelProfile) -> None:
        profile.unsupported = set(self.unsupported)
        profile.highest_cap = self.highest_cap or HIGHEST_CAP
        profile.window = self.window or profile.window
        profile.counts.update(self.counts)
        profile.lowered_caps.update(self.lowered_caps)
        profile.caps_to_try.update(self.caps_to_try)
