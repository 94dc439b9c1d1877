from plothole.api.comparing import Comparison, compare
from plothole.api.judging import Unfinished
from plothole.api.scoring import score
from plothole.api.summarizing import Summarized, summarize
from plothole.api.tables import Score
from summarization.errors import Refused

__all__ = ["Comparison", "Refused", "Score", "Summarized", "Unfinished", "compare", "score", "summarize"]
