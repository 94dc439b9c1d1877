"""A judge's name, which is its key in commands and exports."""

from itertools import count

from django.utils.translation import gettext as _

from annotation.models import AGREED, EVERYONE, Rater, Study
from summarization.errors import Refused


def find_judge(study: Study, name: str) -> Rater:
    judge = study.judges.filter(name=name).first()
    if judge is None:
        known = ", ".join(study.judges.values_list("name", flat=True))
        if not known:
            raise Refused(_("The study has no judge “{name}”. It has no judges yet.").format(name=name))
        raise Refused(_("The study has no judge “{name}”. There are: {known}.").format(name=name, known=known))
    return judge


def check_name(study: Study, name: str) -> None:
    if name in _taken(study):
        message = _("This study already has a judge “{name}”, with another model or prompt. Choose another name.")
        raise Refused(message.format(name=name))


def free_name(study: Study, wanted: str) -> str:
    base, taken = wanted[:190], _taken(study)
    if base not in taken:
        return base
    return next(name for number in count(2) if (name := f"{base}-{number}") not in taken)


def _taken(study: Study) -> set[str]:
    return {EVERYONE, AGREED, *study.raters.values_list("name", flat=True)}
