"""The sample study. A model wrote its stories, summaries and labels for this project."""

from plothole.sample.adding import add_sample_once
from plothole.sample.annotator import sample_annotator
from plothole.sample.removing import remove_sample

__all__ = ["add_sample_once", "remove_sample", "sample_annotator"]
