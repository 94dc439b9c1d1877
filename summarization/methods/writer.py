"""Asking for one piece of summary until it is good, and keeping the trail of steps."""

import re
from dataclasses import dataclass, field, replace

from summarization.llm.endpoint import usable_window
from summarization.llm.messages import Ask, CallFailed, Outcome, Request
from summarization.methods.lengths import Length
from summarization.methods.recipe import Recipe
from summarization.text.chunks import trim
from summarization.text.cleaning import normalize
from summarization.text.summaries import MAX_SUMMARY_CHARACTERS
from summarization.text.translation import gettext as _

MAX_ATTEMPTS = 6
SHRINK = 0.85
OVER_LIMIT, CUT_OFF = "over_limit", "cut_off"
FLAWED_STEP = "flawed_step"

# Small models copy the tags that the prompts put around their input.
_ECHOED_TAG = re.compile(r"</?(?:summary|summaries|passage|background|book)>")
# The model speaks of itself and of the task, which no retelling begins with.
_REFUSAL = re.compile(
    r"(?:(?:I['’]m|I am) (?:\w+ )?(?:sorry|afraid)|I apologi[sz]e|Sorry|Unfortunately|As an AI[^,]{0,30})?"
    r"[,.]? ?(?:but )?"
    r"I(?: (?:can ?not|can['’]t|won['’]t|will not|must decline)|(?:['’]m| am) (?:unable|not able))"
    r"[^.]{0,60}?\b(?:summar|retell|help|assist|compl[ey]|provid|fulfil|request|do th|continu|generat|process)"
    r"|죄송(?:하지만|합니다)[^\n]{0,60}?(?:요약|요청|도와)[^\n]{0,30}?(?:수 없|어렵)",
    re.IGNORECASE,
)
# Thai and Lao end a sentence with no mark.
_ENDS_A_SENTENCE = re.compile(r"""[.!?…。！？؟۔।॥։።။។\u0e00-\u0eff][\s"'”’»“«)\]」』）*_]*\Z""")


@dataclass(frozen=True)
class Step:
    name: str
    text: str
    level: int = 0
    sources: list[str] = field(default_factory=list)  # the steps whose text went into this one
    flaw: str = ""


def flaw_of(steps: list[Step]) -> str:
    """That of the summary which the steps end in."""
    if steps[-1].flaw:
        return steps[-1].flaw
    return FLAWED_STEP if any(step.flaw for step in steps) else ""


class Writer:
    def __init__(self, recipe: Recipe, ask: Ask, length: Length) -> None:
        self.recipe = recipe
        self._length = length
        self._ask = ask

    def within(self, step: Step, limit: int) -> str:
        """A step's text as the input of another, which has planned for no more than `limit` tokens."""
        return trim(step.text, limit, self.recipe.tokenizer)

    async def write(
        self,
        step: Step,
        prompt: str,
        limit: int,
        *,
        urgency: int = 0,
        stop_if_long: bool = False,
        is_extra: bool = False,
        **slots: str | int,
    ) -> Step:
        """Fill in the step's text. If no attempt is good, the best one comes back with its flaw named."""
        words = max(1, int(limit * self._length.per_token))
        boost = 1
        flawed = []
        last_words = ""  # of a reply that is no summary at all
        for attempt in range(1, MAX_ATTEMPTS + 1):
            template, most = self._length.asking(self.recipe.prompts[prompt], words)
            text = template.format(words=most, fewest_words=most * 2 // 3, **slots)
            request = self._request(step.name, text, limit, attempt, boost, varied=prompt == "compress")
            reply = await self._ask(replace(request, urgency=urgency, is_extra=is_extra))
            if reply.outcome == Outcome.REFUSED:
                message = _("The model refused {step}. {reply}").format(step=step.name, reply=reply.text[:200])
                raise CallFailed(message.strip())
            written = replace(step, text=normalize(_ECHOED_TAG.sub("", reply.text)))
            if _REFUSAL.match(written.text) or len(written.text) > MAX_SUMMARY_CHARACTERS:
                last_words = written.text[:200]
            elif self.recipe.tokenizer.count(written.text) > limit:
                flawed.append(replace(written, flaw=OVER_LIMIT))
                if stop_if_long:
                    return flawed[-1]
            elif reply.outcome == Outcome.OK and _ENDS_A_SENTENCE.search(written.text[-40:]):
                return written
            else:
                if written.text:
                    flawed.append(replace(written, flaw=CUT_OFF))
                if reply.outcome == Outcome.CUT_OFF:
                    boost *= 4
            words = max(min(10, words), int(words * SHRINK))
        if last_words and not flawed:
            message = _("The model refused or wrote too much at {step}, {count} times. {reply}")
            raise CallFailed(message.format(step=step.name, count=MAX_ATTEMPTS, reply=last_words), step.name)
        if not flawed:
            message = _("The model gave {count} empty replies to {step}.")
            raise CallFailed(message.format(count=MAX_ATTEMPTS, step=step.name), step.name)
        # Nearest to the limit loses least: the shortest of the long ones, or the longest of the unfinished.
        return min(flawed, key=lambda candidate: abs(self.recipe.tokenizer.count(candidate.text) - limit))

    def _request(self, step: str, text: str, limit: int, attempt: int, boost: int, *, varied: bool) -> Request:
        recipe = self.recipe
        tokens = recipe.tokenizer.count(text)
        if tokens + limit > usable_window(recipe.window):
            raise CallFailed(_("The request for {step} does not fit the context window.").format(step=step))
        temperature = 1.0 if recipe.temperature is not None and (varied or attempt > 1) else recipe.temperature
        return Request(
            step, text, tokens, limit, attempt=attempt, temperature=temperature, effort=recipe.effort, boost=boost
        )
