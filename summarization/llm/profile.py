"""What a model has shown of itself so far, and the cap and the booking that follow for a request."""

import math
from collections import defaultdict, deque
from dataclasses import replace
from statistics import fmean

from summarization.llm.messages import CapTooHigh, Outcome, OverRateLimit, Reply, Request, TooLarge, Unsupported

REMEMBERED_CALLS = 200
FIRST_ROOM = 32_000  # tokens to think in, for a model that has not answered yet
LEAST_ROOM = 1000  # A small model that falls into a loop writes until it meets the cap.
HIGHEST_CAP = 128_000
THINKING_SLACK = 3  # times the most that it has thought
HIGH_RATIO = 1.5  # the server's tokens for each of ours
RATIO_SLACK = 1.03
FRAMING_TOKENS = 32  # that a chat format adds
SHORTEST_MEASURE = 200  # tokens. In a shorter prompt the framing would distort the ratio
SMALL_CAP = 4096  # is not what makes a request too large


class ModelProfile:
    def __init__(self, window: int | None = None) -> None:
        self.window = window  # for prompt and cap together
        self.highest_cap = HIGHEST_CAP
        self.unsupported: set[str] = set()  # parameters
        self.answered_at: set[str] = set()  # the efforts at which it has got as far as an answer
        self._ratios: deque[float] = deque(maxlen=REMEMBERED_CALLS)
        self._thinking: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=REMEMBERED_CALLS))  # by effort

    def learn_from_reply(self, request: Request, reply: Reply) -> None:
        if request.is_test or reply.outcome not in (Outcome.OK, Outcome.CUT_OFF):
            return
        if reply.text:
            self.answered_at.add(request.effort)
        self._thinking[request.effort].append(reply.thinking_tokens)
        if request.input_tokens >= SHORTEST_MEASURE:
            self._ratios.append((reply.input_tokens - FRAMING_TOKENS) / request.input_tokens)

    def learn_from_fault(self, request: Request, fault: Unsupported) -> bool:
        """Whether the request is worth sending again."""
        if isinstance(fault, TooLarge):
            self._lower_window(request, fault)
            return self.cap_for(request) < request.max_tokens
        if isinstance(fault, CapTooHigh):
            self.highest_cap = min(fault.highest, self.highest_cap)
        else:
            self.unsupported.add(fault.parameter)
        return True

    @property
    def token_ratio(self) -> float | None:
        """The most tokens that the server has counted for each of ours, and at least one."""
        return max(1.0, *self._ratios) if self._ratios else None

    @property
    def usual_token_ratio(self) -> float | None:
        return max(1.0, fmean(self._ratios)) if self._ratios else None

    def usual_thinking(self, effort: str) -> int | None:
        seen = self._thinking[effort]
        return round(fmean(seen)) if seen else None

    def cap_for(self, request: Request) -> int:
        """Only what is written is paid for, so a generous cap costs nothing. One that is too low costs the call."""
        seen = self._thinking[request.effort]
        room = THINKING_SLACK * max(seen) if seen else FIRST_ROOM
        # The longer the prompt, the more is lost with it.
        room = max(room, self._spare_room(request), min(request.input_tokens // 2, FIRST_ROOM))
        return min(self._answer_tokens(request) + room, self.ceiling_for(request))

    def least_cap_for(self, request: Request) -> int:
        """With which the call is still worth making, when the budget allows no more."""
        most_thinking = max(self._thinking[request.effort], default=0)
        room = most_thinking + request.reply_tokens // 2
        return min(self._answer_tokens(request) + room, self.cap_for(request))

    def ceiling_for(self, request: Request) -> int:
        """The highest cap that the server is thought to take."""
        if self.window is None:
            return self.highest_cap
        left = max(self.window - self._prompt_tokens(request), request.reply_tokens)
        return min(left, self.highest_cap)

    def worst_cap_for(self, request: Request) -> int:
        """After several bad replies."""
        return self.cap_for(replace(request, boost=FIRST_ROOM // LEAST_ROOM))

    def worst_usage(self, request: Request) -> Reply:
        """The most that a request can be billed for. Its text may be of a kind that the server has not yet counted."""
        read = _scaled(request.input_tokens, max(HIGH_RATIO, self.token_ratio or 0))
        return Reply("", input_tokens=read, cache_write_tokens=read, output_tokens=request.max_tokens)

    def _spare_room(self, request: Request) -> int:
        spare = max(LEAST_ROOM, request.reply_tokens // 2) * request.boost
        return min(spare, FIRST_ROOM)

    def _answer_tokens(self, request: Request) -> int:
        return math.ceil(request.reply_tokens * (self.token_ratio or 1))

    def _prompt_tokens(self, request: Request) -> int:
        # A request that overflows is refused for free, while one that runs out of room is paid for.
        first_guess = 1.0 if request.input_tokens > FIRST_ROOM else HIGH_RATIO
        return _scaled(request.input_tokens, self.token_ratio or first_guess)

    def _lower_window(self, request: Request, fault: TooLarge) -> None:
        limits = [self.window, fault.limit]
        self.window = min(filter(None, limits), default=None)
        is_settled = isinstance(fault, OverRateLimit) and fault.limit is not None
        if self.cap_for(request) >= request.max_tokens > SMALL_CAP and not is_settled:
            self.window = self._prompt_tokens(request) + request.max_tokens // 2


def _scaled(tokens: int, ratio: float) -> int:
    return math.ceil(tokens * ratio * RATIO_SLACK) + FRAMING_TOKENS
