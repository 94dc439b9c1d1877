"""What a model has shown of itself so far, and the cap and the booking that follow for a request."""

import math
from collections import deque
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from summarization.llm.messages import CapTooHigh, Outcome, Reply, Request, TooLarge, Unsupported

REMEMBERED_CALLS = 200
FIRST_ROOM = 32_000  # tokens to think in, for a model that has not answered yet
LEAST_ROOM = 1000  # A small model that falls into a loop writes until it meets the cap.
HIGHEST_CAP = 128_000
THINKING_SLACK = 3  # times the most that it has thought
HIGH_RATIO = 1.5  # the server's tokens for each of ours
RATIO_SLACK = 1.03
FRAMING_TOKENS = 32  # that a chat format adds
SHORTEST_MEASURE = 200  # tokens. In a shorter prompt the framing would distort the ratio
SMALL_CAP = 4096  # every server takes that much
SHORT_PROMPT = 4096
CAP_STEP = 0.8  # a refusal is free, so a cap comes down in small steps


class Seen(NamedTuple):
    """A reply, in figures."""

    effort: str
    our_tokens: int  # of the prompt, as is the next
    their_tokens: int
    thinking: int
    ran_out: bool  # so it would have thought more


class ModelProfile:
    def __init__(self, window: int | None = None) -> None:
        self.window = window  # for prompt and cap together
        self.highest_cap = HIGHEST_CAP
        self.unsupported: set[str] = set()  # parameters
        # The keys of these three are sizes of prompts, by our count.
        self.counts: dict[int, int] = {}  # the server's own, of prompts that met a limit
        self.caps_to_try: dict[int, int] = {}  # after a refusal that did not say what would fit
        self.lowered_caps: dict[int, int] = {}  # of those, the ones that were taken. They hold for longer prompts too
        self._seen: deque[Seen] = deque(maxlen=REMEMBERED_CALLS)

    def learn_from_reply(self, request: Request, reply: Reply) -> None:
        if cap := self.caps_to_try.pop(request.input_tokens, None):
            self.lowered_caps[request.input_tokens] = cap
        if request.is_test or reply.outcome not in (Outcome.OK, Outcome.CUT_OFF):
            return
        ours, theirs = request.input_tokens, reply.input_tokens
        self._seen.append(Seen(request.effort, ours, theirs, reply.thinking_tokens, reply.ran_out_thinking))
        if reply.ran_out_thinking:
            self.counts[ours] = theirs

    def learn_from_fault(self, request: Request, fault: Unsupported) -> bool:
        """Whether the request is worth sending again."""
        if isinstance(fault, TooLarge):
            return self._make_room(request, fault)
        if isinstance(fault, CapTooHigh):
            self.highest_cap = min(fault.highest, self.highest_cap)
        else:
            self.unsupported.add(fault.parameter)
            self.caps_to_try.clear()  # the parameter may have been the reason all along
        return True

    def give_up(self, request: Request) -> None:
        """It has failed, so its cap was not to blame."""
        self.caps_to_try.pop(request.input_tokens, None)

    @property
    def highest_token_ratio(self) -> float:
        """The most tokens that the server has counted for each of ours, and at least one."""
        return max([1.0, *(_ratio_of([seen]) for seen in self._measures())])

    @property
    def token_ratio(self) -> float | None:
        """Over all prompts together, so that a long one weighs more."""
        measures = self._measures()
        return _ratio_of(measures) if measures else None

    def usual_thinking(self, effort: str) -> int | None:
        """None until it has got as far as an answer."""
        thinking = [seen.thinking for seen in self._seen if seen.effort == effort and not seen.ran_out]
        return round(fmean(thinking)) if thinking else None

    def cap_for(self, request: Request) -> int:
        """Only what is written is paid for, so a generous cap costs nothing. One that is too low costs the call."""
        replies = [seen for seen in self._seen if seen.effort == request.effort]
        room = THINKING_SLACK * self._most_thinking(request)
        if not replies or any(seen.ran_out for seen in replies):
            room = max(room, FIRST_ROOM)
        # The longer the prompt, the more is lost with it.
        room = max(room, self._spare_room(request), min(request.input_tokens // 2, FIRST_ROOM))
        return min(self._answer_tokens(request) + room, self.ceiling_for(request))

    def least_cap_for(self, request: Request) -> int:
        """With which the call is still worth making, when the budget allows no more."""
        room = self._most_thinking(request) + request.reply_tokens // 2
        return min(self._answer_tokens(request) + room, self.cap_for(request))

    def ceiling_for(self, request: Request) -> int:
        """The highest cap that the server is thought to take."""
        limits = [self.caps_to_try.get(request.input_tokens, HIGHEST_CAP)]
        if self.window:
            limits.append(self.window - self._prompt_tokens(request))
        limits += [cap for size, cap in self.lowered_caps.items() if size <= request.input_tokens]
        left = max(min(limits), request.reply_tokens)
        return min(left, self.highest_cap)

    def worst_cap_for(self, request: Request) -> int:
        """After several bad replies."""
        return self.cap_for(replace(request, boost=FIRST_ROOM // LEAST_ROOM))

    def worst_usage(self, request: Request) -> Reply:
        """The most that a request can be billed for. Its text may be of a kind that the server has not yet counted."""
        read = _scaled(request.input_tokens, max(HIGH_RATIO, self.highest_token_ratio))
        return Reply("", input_tokens=read, cache_write_tokens=read, output_tokens=request.max_tokens)

    def _spare_room(self, request: Request) -> int:
        spare = max(LEAST_ROOM, request.reply_tokens // 2) * request.boost
        return min(spare, FIRST_ROOM)

    def _answer_tokens(self, request: Request) -> int:
        return math.ceil(request.reply_tokens * (self.token_ratio or 1))

    def _most_thinking(self, request: Request) -> int:
        return max((seen.thinking for seen in self._seen if seen.effort == request.effort), default=0)

    def _measures(self, shortest: int = 0) -> list[Seen]:
        return [seen for seen in self._seen if seen.our_tokens >= max(shortest, SHORTEST_MEASURE)]

    def _prompt_tokens(self, request: Request) -> int:
        size = request.input_tokens
        if size in self.counts:
            return self.counts[size] + FRAMING_TOKENS
        if size <= SHORT_PROMPT:
            return _scaled(size, self.token_ratio or HIGH_RATIO)
        # A request that overflows is refused for free, while one that runs out of room is paid for.
        # So a long prompt is not scaled on a guess, or by short ones.
        measures = self._measures(shortest=size // 10)
        return _scaled(size, _ratio_of(measures) if measures else 1)

    def _make_room(self, request: Request, fault: TooLarge) -> bool:
        size, sent = request.input_tokens, request.max_tokens
        self.window = min(filter(None, [self.window, fault.limit]), default=None)
        if fault.prompt_tokens:
            self.counts[size] = fault.prompt_tokens
        is_explained = bool(fault.limit and fault.prompt_tokens)
        if self.cap_for(request) >= sent and not is_explained:
            self.caps_to_try[size] = int(sent * CAP_STEP) if sent > SMALL_CAP else sent // 2
        cannot_fit = bool(self.window and self.counts.get(size, 0) + request.reply_tokens > self.window)
        if cannot_fit or self.cap_for(request) >= sent:
            self.give_up(request)
            return False
        return True


def _ratio_of(measures: list[Seen]) -> float:
    theirs = sum(seen.their_tokens - FRAMING_TOKENS for seen in measures)
    return max(1.0, theirs / sum(seen.our_tokens for seen in measures))


def _scaled(tokens: int, ratio: float) -> int:
    return math.ceil(tokens * ratio * RATIO_SLACK) + FRAMING_TOKENS
