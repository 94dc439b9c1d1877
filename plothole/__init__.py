from plothole.api.scoring import Unfinished, score
from plothole.api.summarizing import Summarized, summarize
from plothole.api.tables import Score
from summarization.errors import Refused

__all__ = ["Refused", "Score", "Summarized", "Unfinished", "score", "summarize"]
