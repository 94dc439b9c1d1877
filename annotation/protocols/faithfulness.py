"""Whether a summary is true to its book."""

from annotation.protocols.base import Protocol, TypeText, Words
from summarization.text.translation import gettext_noop as _

GUIDELINES = _("""\
Check each sentence of the summary against the book. Trust nothing that you have not found there.

- Mark the shortest stretch of text that is untrue, and say what the book has instead.
- Attach the passage that shows it, if there is one.
- Look closely at who did what, why, and in which order, and at what the summary makes of an ending or a feeling.
- Leaving something out is no error, and neither is a fair paraphrase or a remark on the book's themes.
- If all of it is true, say so. That is as useful as a long list.""")

PROTOCOL = Protocol(
    name=_("faithfulness"),
    judges=_("whether a summary is true to its book"),
    conditions=(
        _("The book says otherwise, or gives no ground for it."),
        _("Someone who read only the summary would believe something about the story that the book does not tell."),
    ),
    types=(
        TypeText(
            _("contradicted"), _("The book says otherwise."), _("“She sells the farm.” In the book she refuses to.")
        ),
        TypeText(
            _("not supported"),
            _("The book neither says nor implies it."),
            _("“He has loved her since childhood.” The book tells nothing of his childhood."),
        ),
        TypeText(
            _("wrong person"),
            _("A deed, a word or a trait is given to someone else."),
            _("“The captain hides the map.” It is the cook who hides it."),
        ),
        TypeText(
            _("wrong order"),
            _("Events stand in another order, or at another time."),
            _("“After the wedding the barn burns.” It burns the night before."),
        ),
        TypeText(
            _("wrong reason"),
            _("A motive, a feeling or a cause is not the book's."),
            _("“He leaves out of jealousy.” He leaves because he is in debt."),
        ),
        TypeText(
            _("overstated"),
            _("What the book leaves open, or only dreams or suspects, is told as fact."),
            _("“The boy drowns.” The book ends with his boat found empty."),
        ),
        TypeText(_("unfaithful"), _("It is untrue to the book in a way that no other type names.")),
    ),
    guidelines=GUIDELINES,
    shows_source=True,
    criteria={"faithfulness": _("Truth to the book"), "coverage": _("Covers what matters"), "overall": _("Overall")},
    words=Words(
        score=_("Faithfulness"),
        text=_("Summary"),
        source=_("Book"),
        instruction=_("Select any words that are untrue to the book, and say what the book has instead."),
        instruction_on_touch=_("To annotate, select the words that are untrue to the book."),
        question_hint=_("What does the book have instead?"),
        nothing_found=_("Nothing untrue"),
        nothing_found_means=_("This records that you checked the whole summary and found it true to the book."),
    ),
)
