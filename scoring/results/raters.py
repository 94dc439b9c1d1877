from django.utils.translation import pgettext

from annotation.models import AGREED, Rater
from scoring.analysis.readings import PEOPLE, RaterKey


def label_of(rater: RaterKey) -> str:
    if rater == PEOPLE:
        return pgettext("rater", "People")
    if rater == (Rater.Source.AGREED, AGREED):
        return pgettext("rater", "agreed")
    return rater.name
