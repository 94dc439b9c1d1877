"""Which judge a request means: a graded one, unless it resumes an earlier judge."""

import pytest

from annotation.assignment.plans import apply_plan
from annotation.planning.reviewing import ValidationDesign
from annotation.studies.parts import books_by_part, split_books
from scoring.judge.definition import define_judge
from scoring.judge.prompting import JudgeOptions, in_earlier_wording
from scoring.judge.templates import prompt_part
from scoring.models import Judge
from tests.builders import add_summaries, annotate, assign, endpoint_of, exported, make_study, note, validate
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
    earlier = in_earlier_wording(todays)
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


def test_a_new_name_starts_afresh_unless_it_names_another_threshold(model):
    study = make_study(books=["one"])
    judge(study, endpoint_of(model), mode="graded", threshold=0.5)
    Judge.objects.update(template=in_earlier_wording(Judge.objects.get().template))
    assert meant(study, name="fresh") == ("fresh", False)
    assert meant(study, name="strict", threshold=0.9) == ("test-model-graded", True)


def test_a_judge_whose_examples_fall_into_test_goes_on_only_by_name(model, first, second):
    study = make_study(books=["one", "two", "three", "four"], people=[first, second])
    for book in ("one", "two", "three", "four"):
        for task in assign(study, first, book):
            annotate(task, note(task, "Zed", question=f"Of {book}?"))
    apply_plan(study, ValidationDesign(), None)
    for task in study.tasks.filter(kind="validate"):
        validate(task)
    judge(study, endpoint_of(model), study_examples=True)
    split_books(study, 1, 0.25, None)

    new = define_judge(study, "test-model", JudgeOptions(study_examples=True))
    assert [f"Of {book}?" in new.judge.template for book in books_by_part(study)["test"]] == [False] * 3
    assert "“test-model” has examples from the test part" in new.warnings[-1]
    named = define_judge(study, "test-model", JudgeOptions(study_examples=True, name="test-model"))
    assert (named.judge, "examples from the test part" in named.warnings[-1]) == (Judge.objects.get(), True)
    assert "of the test part, which it did not judge" in exported(study, "report", "md").decode()
