"""`method_choices` is here because a released migration names it so."""

from summarization.models.calls import Call, SharedText
from summarization.models.library import (
    NAME_LENGTH,
    Book,
    BookText,
    Prompt,
    Step,
    Summary,
    SummaryLabel,
    System,
    method_choices,
)
from summarization.models.runs import Batch, BatchFile, Provider, Run
