"""Finding the existing judges that a request means, so that it resumes them and pays nothing twice."""

from django.db.models import QuerySet

from annotation.models import Study
from scoring.judge.kinds import PAPER_MODE
from scoring.judge.prompting import in_todays_wording, is_same_prompt
from scoring.models import Judge


def twins_of(study: Study, wanted: Judge) -> list[Judge]:
    """Those with the same settings and prompt, the oldest first."""
    return [judge for judge in _alike(study, wanted) if is_same_prompt(judge.template, wanted.template, study.language)]


def twins_in_any_wording(study: Study, wanted: Judge, name: str) -> list[Judge]:
    """Also those that have an earlier wording of the built-in prompt, unless a new name asks for a new judge."""
    same = twins_of(study, wanted)
    twins = []
    for judge in _alike(study, wanted):
        reworded = in_todays_wording(judge.template)
        is_earlier = not judge.is_custom and is_same_prompt(reworded, wanted.template, study.language)
        if judge in same or (is_earlier and _answers_to(judge, name)):
            twins.append(judge)
    return twins


def means_sentence_judge(study: Study, by_sentence: Judge, graded: Judge, name: str) -> bool:
    """For a request that names no mode, which in version 0.1 meant a sentence judge.

    One that is younger than a graded judge in today's wording was made since then, and so with its mode named.
    """
    twins = [*twins_of(study, by_sentence), *twins_of(study, graded)]
    meant = [twin for twin in twins if _answers_to(twin, name)]
    return bool(meant) and min(meant, key=lambda twin: twin.pk).mode == PAPER_MODE


def _alike(study: Study, wanted: Judge) -> QuerySet[Judge]:
    settings = {name: getattr(wanted, name) for name in ("model", "mode", "temperature", "effort")}
    return Judge.objects.filter(rater__study=study, **settings).select_related("rater__grader").order_by("pk")


def _answers_to(judge: Judge, name: str) -> bool:
    return name in ("", judge.rater.name) or judge.rater.followers.filter(rater__name=name).exists()
