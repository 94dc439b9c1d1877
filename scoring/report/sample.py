"""A model made the sample study's labels, so no paragraph of its report may read as the work of people.

The report's only word for people is "annotators", and `scoring.results.wording` has the rule that renames those.
"""

from scoring.report.scope import Scope
from scoring.report.writing import AboutTable, Block, Paragraph
from scoring.results.figure import Figure
from scoring.results.wording import reword


def called_model_labelled(scope: Scope, block: Block) -> Block:
    """Call it inside `scope.wording()`. Another study's block stays as it is."""
    if not scope.is_sample:
        return block
    words = scope.protocol.words
    if isinstance(block, str):
        return reword(block, words)
    if isinstance(block, Paragraph | AboutTable):
        return block._replace(text=reword(block.text, words))
    if isinstance(block, Figure):  # changed in place, because an `AboutTable` finds it by identity
        block.title = reword(block.title, words)
        block.reading = reword(block.reading, words)
    return block
