"""From a protocol and someone's options to a judge. The app and `plothole.score` both come this way."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.protocols import in_readers_language
from annotation.protocols.base import Protocol
from scoring.judge.kinds import DEFAULT_MODE, KINDS, mode_of, threshold_for
from scoring.judge.templates import Example, PromptSettings, prompt_part
from summarization.errors import Refused
from summarization.methods.prompts import slots_of
from summarization.text.cleaning import storable
from summarization.text.languages import english_name
from summarization.text.translation import gettext as _

MAX_TEMPLATE = 200_000
NAMED_IN_0_1 = ("cs", "de", "es", "fr", "ja", "ko")


@dataclass(frozen=True)
class JudgeOptions:
    mode: str = ""
    template: str = ""
    name: str = ""
    study_examples: bool = False
    temperature: float | None = None
    threshold: float | None = None
    effort: str = ""
    continues: str = ""  # the judge to go on with, if several have these settings


@dataclass(frozen=True)
class JudgePrompt:
    mode: str
    template: str
    is_custom: bool
    threshold: float | None
    written_by_people: str  # the part that could quote a summary, and so show the judge its answers


def modes_for(protocol: Protocol) -> list[str]:
    """Those that have a built-in prompt. The paper's own modes ask about confusion."""
    return list(KINDS) if protocol.is_coherence else [DEFAULT_MODE]


def built_in_template(protocol: Protocol, language: str, mode: str, examples: Sequence[Example] = ()) -> str:
    return KINDS[mode].build_template(PromptSettings(protocol, english_name(language), examples))


def choose_mode(protocol: Protocol, options: JudgeOptions) -> str:
    """It refuses options that do not go together."""
    if options.template:
        return _mode_of_own_prompt(protocol, options)
    mode = options.mode or DEFAULT_MODE
    if mode not in modes_for(protocol):
        message = _("The {mode} mode’s prompt is about coherence. For {protocol}, use the graded mode.")
        raise Refused(message.format(mode=_(mode), protocol=in_readers_language(protocol.name)))
    if options.study_examples and not protocol.is_coherence:
        raise Refused(
            _("Only a coherence judge takes examples from the study. Put your examples in the guidelines instead.")
        )
    return mode


def build_prompt(
    protocol: Protocol, language: str, mode: str, options: JudgeOptions, examples: Sequence[Example] = ()
) -> JudgePrompt:
    threshold = threshold_for(mode, options.threshold)
    built_in = built_in_template(protocol, language, mode, examples)
    if own := storable(options.template).replace("\r\n", "\n"):
        return JudgePrompt(mode, own, not is_same_prompt(own, built_in, language), threshold, own)
    has_guidelines = KINDS[mode].HAS_PROBABILITIES
    without_examples = built_in_template(protocol, language, mode) if has_guidelines else ""
    return JudgePrompt(mode, built_in, False, threshold, without_examples)


def is_same_prompt(stored: str, wanted: str, language: str) -> bool:
    """Prompts of version 0.1 name a language by its code, or without its region. Their runs must still resume."""
    code = language.partition("-")[0]
    earlier = english_name(code) if code in NAMED_IN_0_1 else f"the language whose BCP 47 code is {language}"
    return wanted in (stored, stored.replace(f"in {earlier}. Keep", f"in {english_name(language)}. Keep"))


def in_todays_wording(stored: str) -> str:
    """The graded prompt of version 0.1 gave other advice. Its judges keep it, and their runs must still resume."""
    return stored.replace(prompt_part("advice_of_0_1"), prompt_part("advice"))


def in_earlier_wording(built_in: str) -> str:
    return built_in.replace(prompt_part("advice"), prompt_part("advice_of_0_1"))


def _mode_of_own_prompt(protocol: Protocol, options: JudgeOptions) -> str:
    if len(options.template) > MAX_TEMPLATE:
        message = _("The prompt is longer than {limit:,} characters, which is the limit.")
        raise Refused(message.format(limit=MAX_TEMPLATE))
    if options.study_examples:
        raise Refused(
            _("The study’s examples cannot be added to your own prompt. Write the examples in the prompt instead.")
        )
    mode = mode_of(options.template, options.mode)
    if ("source" in slots_of(options.template)) != protocol.shows_source:
        if protocol.shows_source:
            message = _("A judge of {protocol} sees the source, so the prompt needs {{source}}.")
        else:
            message = _("A judge of {protocol} does not see the source. Take {{source}} out of the prompt.")
        raise Refused(message.format(protocol=in_readers_language(protocol.name)))
    return mode
