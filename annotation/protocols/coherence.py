"""What the BooookScore method fixes, in our own words and with our own examples."""

from annotation.protocols.base import COHERENCE, Protocol, TypeText, Words
from summarization.text.translation import gettext_noop as _

GUIDELINES = _("""\
Read the summary as someone who has not read the book and wants to follow the story. Do not look the book up.

- Mark the shortest stretch of text that shows the problem, and write the question that would clear it up.
- When the problem lies between two places, such as a contradiction or a repetition, mark both as one pair.
- Pick every type that fits.
- A summary leaves things out by nature. Wanting to know more is not confusion.
- If nothing confuses you, say so. That is as useful as a long list.""")

PROTOCOL = Protocol(
    name=COHERENCE,
    judges=_("whether a summary makes sense to someone who has not read the book"),
    conditions=(
        _(
            "Left unanswered, it would seriously hamper a reader in following the main story, "
            "or would make the summary seem incoherent."
        ),
        _("Nothing elsewhere in the summary answers it."),
    ),
    types=(
        TypeText(
            _("entity omission"),
            _("A person, thing, place or idea appears without what the reader needs to know of it."),
            _("“She hands the ledger to Corvin.” Nobody called Corvin has appeared. Who is Corvin?"),
        ),
        TypeText(
            _("event omission"),
            _("An event is referred to without its key details."),
            _("“After the trouble at the mill, he cannot go home.” What happened at the mill?"),
        ),
        TypeText(
            _("causal omission"),
            _("The reason or motive for something is missing."),
            _("“The nurse burns the letters that she has guarded for years.” Why does she burn them?"),
        ),
        TypeText(
            _("discontinuity"),
            _("The story jumps in viewpoint, time or place, or a passage is out of order."),
            _("“They are locked in the cellar. In Lisbon, they open a shop.” How did they get from one to the other?"),
        ),
        TypeText(
            _("salience"),
            _("A detail does nothing for the main story."),
            _("“The judge, who owns eleven umbrellas, passes sentence.” Why do the umbrellas matter?"),
        ),
        TypeText(
            _("language"),
            _("Grammar or wording gets in the way of understanding."),
            _("“He tells his brother that he has betrayed him.” Who betrayed whom?"),
        ),
        TypeText(
            _("inconsistency"),
            _("Two parts of the summary contradict each other."),
            _("“An only child”, and later “her sister arrives”. How can she have a sister?"),
        ),
        TypeText(
            _("duplication"),
            _("The same thing is said again."),
            _("“The bridge falls”, and later “then the bridge collapses”. Why is this told twice?"),
        ),
    ),
    guidelines=GUIDELINES,
    criteria={
        "detail": _("Detail"),
        "structure": _("Structure and pacing"),
        "logic": _("Logic"),
        "overall": _("Overall"),
    },
    words=Words(
        score=_("BooookScore"),
        text=_("Summary"),
        source=_("Book"),
        instruction=_("Select any words that confuse you, and write the question that would clear them up."),
        instruction_on_touch=_("To annotate, select the words that confuse you."),
        question=_("Your question"),
        question_hint=_("What question would clear this up?"),
        question_missing=_("Write the question that would clear this up."),
        nothing_found=_("Nothing confusing"),
        nothing_found_means=_("This records that you read the whole summary and could follow all of it."),
        conditions=_("Something is a confusion only if both hold"),
        verdict_question=_("Is the span confusing, and does the question say why?"),
        not_about_span=_("The question is not about the span"),
        answered=_("The summary answers it"),
        verdict_guide=_(
            "**Agree** if the span is confusing and the question says why. "
            "**Partially agree** if only part of the question is right. Otherwise **disagree**."
        ),
    ),
)
