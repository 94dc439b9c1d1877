"""Whether a translation says what its original says, and says it well."""

from annotation.protocols.base import Protocol, TypeText, Words
from summarization.text.translation import gettext_noop as _

GUIDELINES = _("""\
Read the translation beside its original, one sentence at a time.

- Mark the shortest stretch of the translation that is in error, and give its type and how severe it is.
- Where something is left out, mark the words beside the gap, and attach the missing passage of the original.
- A free rendering is no error if it keeps the meaning and the tone. Do not mark what you would merely say otherwise.
- If there is no error, say so. That is as useful as a long list.""")

PROTOCOL = Protocol(
    name=_("translation"),
    judges=_("whether a translation is accurate and reads well"),
    conditions=(
        _("It changes the meaning of the original, or a fluent reader would notice it as wrong or awkward."),
        _("It is not so in the original, and not just a matter of taste."),
    ),
    types=(
        TypeText(
            _("accuracy"),
            _("Meaning is changed, added or left out, or words are left untranslated."),
            _("“She hardly slept” comes out as “she slept hard”."),
        ),
        TypeText(
            _("fluency"),
            _("Grammar, spelling or punctuation is wrong in the language of the translation."),
            _("“The horses was tired.”"),
        ),
        TypeText(
            _("terminology"),
            _("A name or a term is wrong for its field, or changes within the text."),
            _("A ship's “mate” comes out as “friend”."),
        ),
        TypeText(
            _("style"),
            _("It is correct but unnatural, or its tone or formality does not fit."),
            _("A child's shout comes out as “I must ask you to desist”."),
        ),
    ),
    guidelines=GUIDELINES,
    needs_question=False,
    severities={
        _("minor"): _("A reader notices it, but gets the right meaning."),
        _("major"): _("A reader gets a wrong meaning, or none."),
    },
    weights={"minor": 1, "major": 5},
    shows_source=True,
    criteria={"accuracy": _("Accuracy"), "fluency": _("Fluency"), "style": _("Style"), "overall": _("Overall")},
    words=Words(
        score=_("Translation quality"),
        text=_("Translation"),
        source=_("Original"),
        instruction=_("Select any words that are in error, and give their type and severity."),
        question=_("Your comment"),
        question_hint=_("A comment, if you wish"),
    ),
)
