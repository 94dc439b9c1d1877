"""Which judge a request means: a graded one, unless it resumes an earlier judge."""

import pytest

from scoring.judge.definition import define_judge
from scoring.judge.prompting import JudgeOptions
from scoring.judge.templates import prompt_part
from scoring.models import Judge
from tests.builders import add_summaries, endpoint_of, make_study
from tests.scoring.test_judge import judge

pytestmark = pytest.mark.django_db


def meant(study, **options):
    definition = define_judge(study, "test-model", JudgeOptions(**options))
    return definition.judge.rater.name, bool(definition.warnings)


def test_no_mode_means_graded_even_after_a_later_sentence_judge(model):
    study = make_study()
    judge(study, endpoint_of(model), mode="")
    judge(study, endpoint_of(model), mode="sentence")
    assert meant(study) == ("test-model-graded", False)
    assert meant(study, template="{} {}") == ("test-model-2", False)


def test_no_mode_still_resumes_a_sentence_judge(model):
    study = make_study()
    judge(study, endpoint_of(model), mode="sentence", name="earlier")
    judge(study, endpoint_of(model), mode="graded")
    assert meant(study) == meant(study, name="earlier") == ("earlier", True)
    assert meant(study, threshold=0.3) == meant(study, mode="graded") == ("test-model-graded", False)
    assert define_judge(study, "test-model", JudgeOptions(name="new")).judge.mode == "graded"


def test_a_graded_judge_keeps_the_wording_that_it_was_made_with(model):
    study = make_study(books=["one"])
    judge(study, endpoint_of(model), mode="graded")
    todays = Judge.objects.get().template
    earlier = todays.replace(prompt_part("advice"), prompt_part("advice_of_0_1"))
    Judge.objects.update(template=earlier)

    add_summaries(study, ["two"])
    judge(study, endpoint_of(model), mode="graded")
    assert (study.judges.count(), len(model.seen)) == (1, 2)
    assert prompt_part("advice_of_0_1") in model.seen[-1].prompt
    assert meant(study) == ("test-model-graded", True)

    judge(study, endpoint_of(model), mode="graded", name="new")
    assert prompt_part("advice") in model.seen[-1].prompt
    assert meant(study, template=todays) == ("new", False)
    assert meant(study, template=earlier) == ("test-model-graded", False)
