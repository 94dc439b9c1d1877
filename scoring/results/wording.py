"""Results in the words of the study's protocol.

Messages are written and translated once, about summaries and books. Inside `own_words`, this module's `gettext` and
`ngettext` put the protocol's nouns in their place, before any name or other user's text is filled in. So write
"each summary" and not "a summary": the article would not follow the noun.

A model made the sample study's labels, so inside `words_of` that study, "annotators" become "model-labelled raters".
Once a person's work counts there too, they become "raters".
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.utils import translation

from annotation.models import Study
from annotation.protocols import PROTOCOLS, in_readers_language
from annotation.protocols.base import COHERENCE, Words
from scoring.results.sample import has_work_by_accounts, is_sample
from summarization.text.plurals import in_a_sentence, plural
from summarization.text.scripts import AFTER_A_VOWEL, particle_after

_USUAL = PROTOCOLS[COHERENCE].words
_active: ContextVar[Words] = ContextVar("words", default=_USUAL)
_rater_forms: ContextVar[Callable[[], dict[str, str]]] = ContextVar("rater_forms", default=dict)
_is_published = ContextVar("is_published", default=False)
_KOREAN_PARTICLE = rf"(?P<particle>(?:{'|'.join(AFTER_A_VOWEL)})\b)?"
_KOREAN_BOOK_COUNTER = re.compile(r"(?<=[\d}])권")
_NO_BRACES = str.maketrans("{}", "()")  # which a message would take for a slot


@contextmanager
def own_words(words: Words) -> Iterator[None]:
    token = _active.set(words)
    try:
        yield
    finally:
        _active.reset(token)


@contextmanager
def words_of(study: Study) -> Iterator[None]:
    forms: Callable[[], dict[str, str]] = dict  # called later, because a download changes the language
    if is_sample(study):
        forms = _neutral_forms if has_work_by_accounts(study) else _model_labelled_forms
    token = _rater_forms.set(forms)
    try:
        with own_words(study.protocol.words):
            yield
    finally:
        _rater_forms.reset(token)


@contextmanager
def published() -> Iterator[None]:
    """For the report and the offline site, whose readers cannot act on advice about the app."""
    token = _is_published.set(True)
    try:
        yield
    finally:
        _is_published.reset(token)


def with_advice(statement: str, advice: str) -> str:
    """The advice says what to do in the app."""
    return statement if _is_published.get() else f"{statement} {advice}".strip()


def gettext(message: str) -> str:
    return reword(translation.gettext(message), _active.get())


def ngettext(singular: str, plural: str, count: int) -> str:
    return reword(translation.ngettext(singular, plural, count), _active.get())


def reword(message: str, words: Words, escape: Callable[[str], str] = str) -> str:
    nouns = _forms(_USUAL.text, words.text) | _forms(_USUAL.source, words.source) | _sample_forms()
    if not nouns:
        return message

    def own_noun(found: re.Match[str]) -> str:
        noun, particle = nouns[found["noun"]], found["particle"]
        return escape(noun) + (particle_after(noun, particle) if particle else "")

    # Not in a slot's name, and not inside a longer word.
    usual = "|".join(map(re.escape, nouns))
    reworded = re.sub(rf"(?<![\w{{])(?P<noun>{usual})(?![A-Za-z]){_KOREAN_PARTICLE}", own_noun, message)
    return reworded if words.source == _USUAL.source else _KOREAN_BOOK_COUNTER.sub("편", reworded)


def _sample_forms() -> dict[str, str]:
    forms = _rater_forms.get()()
    if not forms:
        return {}
    # Advice names this menu. It comes first, so that it is matched whole and stays as it is.
    menu = translation.gettext("Annotators and tasks")
    return {menu: menu} | forms


def _model_labelled_forms() -> dict[str, str]:
    return {
        translation.gettext("an annotator"): translation.gettext("a model-labelled rater"),
        translation.gettext("annotator"): translation.gettext("model-labelled rater"),
        translation.gettext("annotators"): translation.gettext("model-labelled raters"),
        translation.gettext("Annotator"): translation.gettext("Model-labelled rater"),
        translation.gettext("Annotators"): translation.gettext("Model-labelled raters"),
    }


def _neutral_forms() -> dict[str, str]:
    return {
        translation.gettext("an annotator"): translation.gettext("a rater"),
        translation.gettext("annotator"): translation.gettext("rater"),
        translation.gettext("annotators"): translation.gettext("raters"),
        translation.gettext("Annotator"): translation.gettext("Rater"),
        translation.gettext("Annotators"): translation.gettext("Raters"),
    }


def _forms(usual: str, own: str) -> dict[str, str]:
    """Each form of the usual noun, in the reader's language, with the same form of the protocol's."""
    if own == usual:
        return {}
    usual = in_readers_language(usual)
    own = in_readers_language(own).translate(_NO_BRACES)
    own_heading = own[0].upper() + own[1:]
    return {
        plural(usual): plural(own_heading),
        plural(in_a_sentence(usual)): plural(in_a_sentence(own)),
        usual: own_heading,
        in_a_sentence(usual): in_a_sentence(own),
    }
