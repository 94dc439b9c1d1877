import json
import re

import pytest

from annotation.assignment.plans import apply_plan
from annotation.models import ErrorType
from annotation.planning.reviewing import ValidationDesign
from scoring.judge.definition import define_judge
from scoring.judge.prompting import JudgeOptions
from scoring.judge.running import forecast_judging, prepare_judging
from scoring.models import Judge
from summarization.errors import Refused
from summarization.models import System
from summarization.runs.engine import execute
from tests.builders import annotate, endpoint_of, make_study, note, rows_of, signed_in, validate
from tests.model_server import Say, error

pytestmark = pytest.mark.django_db


def judge(study, endpoint, **options):
    """In the paper's mode, unless the options or the study's protocol rule that out."""
    if study.protocol.is_coherence and "template" not in options:
        options.setdefault("mode", "sentence")
    definition = define_judge(study, endpoint.model, JudgeOptions(**options))
    run = prepare_judging(definition, System.objects.get(name="alpha-system"), endpoint, None)
    execute(run.pk, take_over=True)
    run.refresh_from_db()
    return run


def verdicts(study):
    return [row["verdict"] for row in rows_of(study, "sentences")]


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize(("mode", "calls"), [("sentence", 12), ("batched", 2)])
def test_each_sentence_gets_a_verdict_even_when_it_repeats(model, kind, mode, calls):
    study = make_study(books=["one"], text="Zed comes. It rains. It is dark. " * 4)
    assert judge(study, endpoint_of(model, kind), mode=mode).status == "done"
    assert verdicts(study) == ["confusing", "clean", "clean"] * 4
    assert rows_of(study, "scores")[0]["score"] == pytest.approx(200 / 3)
    judge(study, endpoint_of(model, kind), mode=mode)
    assert len(model.seen) == calls


@pytest.mark.parametrize(
    "bad",
    [
        Say(""),
        Say('{"confusing": false, "questions": "", "types": []}', "length"),
        Say("No.", "refusal"),
        Say("Lovely!"),
    ],
)
def test_a_bad_reply_is_retried_then_failed_and_never_clean(model, researcher, bad):
    study = make_study(books=["one"])
    model.reply = lambda seen: bad if seen.prompt.endswith("The lamp is out.") else None
    run = judge(study, endpoint_of(model))
    assert (run.status, len(model.seen)) == ("failed", 6)
    assert verdicts(study) == ["clean", "confusing", "failed", "clean"]
    assert [rows_of(study, "scores")[0][key] for key in ("score", "failed_sentences")] == [pytest.approx(200 / 3), 1]
    assert "no verdict on 1 sentence." in signed_in(researcher).get("/studies/study/results/").text
    model.reply = lambda seen: None
    assert (judge(study, endpoint_of(model)).status, len(model.seen)) == ("done", 7)
    assert verdicts(study) == ["clean", "confusing", "clean", "clean"]


def test_a_judge_that_fails_throughout_has_no_score(model):
    study = make_study(books=["one"])
    model.reply = lambda seen: "Lovely!"
    judge(study, endpoint_of(model), mode="batched")
    assert [(row["score"], row["failed_sentences"]) for row in rows_of(study, "scores")] == [(None, 4)] * 2


def test_only_the_missing_part_of_a_batch_is_asked_again(model):
    study = make_study(books=["one"])
    model.script = [json.dumps([{"sentence_num": n, "questions": None, "types": None} for n in (1, 3, 4)])]
    judge(study, endpoint_of(model), mode="batched")
    assert model.seen[1].prompt.endswith("judge:\n1. Zed arrives by night.")
    assert verdicts(study) == ["clean", "confusing", "clean", "clean"]


@pytest.mark.parametrize(("kind", "parameter"), [("openai", "response_format"), ("anthropic", "output_config")])
def test_structured_output_is_used_until_the_server_rejects_it(model, kind, parameter):
    model.script = [error(400, f"{parameter} is not supported")]
    assert judge(make_study(books=["one"]), endpoint_of(model, kind)).status == "done"
    assert [parameter in seen.body for seen in model.seen] == [True, False, False, False, False]


def test_what_is_shared_comes_first_and_is_marked_for_caching(model):
    study = make_study(books=["one"])
    judge(study, endpoint_of(model, "anthropic"))
    blocks = [seen.body["messages"][0]["content"] for seen in model.seen]
    assert all(content[:2] == blocks[0][:2] and "cache_control" in content[1] for content in blocks)
    assert blocks[0][2] == {"type": "text", "text": "Ana keeps the lamp."}
    assert model.seen[0].ended <= model.seen[1].began
    judge(study, endpoint_of(model), name="other")
    assert len({seen.body["prompt_cache_key"] for seen in model.seen[4:]}) == 1


def test_a_users_prompt_is_sent_as_it_is(model):
    study = make_study(books=["one"], text="Zed comes.")
    model.reply = lambda seen: "Questions: Who?\nTypes: salience"
    judge(study, endpoint_of(model), template="Read {}\nJudge {}\n")
    assert (model.seen[0].prompt, "response_format" in model.seen[0].body) == (
        "Read Zed comes.\nJudge Zed comes.\n",
        False,
    )
    assert rows_of(study, "annotations")[0]["types"] == ["salience"]


def test_a_studys_own_types_reach_the_judge_the_results_and_the_export(model, researcher):
    study = make_study(books=["one"], text="Zed comes.")
    study.error_types.all().delete()
    ErrorType.objects.create(study=study, name="false friend", definition="A word {taken} for its look-alike.")
    model.reply = lambda seen: json.dumps({"confusing": True, "questions": "Which?", "types": ["false friend"]})
    judge(study, endpoint_of(model))
    assert "false friend: A word {taken} for" in model.seen[0].prompt
    assert "omission" not in json.dumps(model.seen[0].body)
    assert [(row["type"], row["count"]) for row in rows_of(study, "error_types")] == [("false friend", 1)]
    assert "false friend</text>" in signed_in(researcher).get("/studies/study/results/types/").text


def test_runs_stand_side_by_side_and_a_name_is_frozen(model):
    study = make_study(books=["one"])
    judge(study, endpoint_of(model))
    study.error_types.filter(name="salience").update(definition="Changed.")
    judge(study, endpoint_of(model))
    assert list(study.raters.values_list("name", flat=True)) == ["test-model", "test-model-2"]
    with pytest.raises(Refused, match="already has a judge"):
        judge(study, endpoint_of(model), name="test-model")


def test_examples_from_the_study_keep_their_books_out_of_the_scores(model, study, task):
    with pytest.raises(Refused, match="no examples to use"):
        judge(study, endpoint_of(model), study_examples=True)
    annotate(task, note(task, "Zed", question="Whence this stranger?"))
    apply_plan(study, ValidationDesign(), None)
    validate(study.tasks.get(kind="validate"))
    judge(study, endpoint_of(model), study_examples=True)
    assert "Confusing. Whence this stranger? Types: entity omission." in model.seen[0].prompt
    assert {row["book"] for row in rows_of(study, "sentences", source="judge")} == {"two"}


def test_a_window_that_is_too_small_is_refused_before_any_call(model, study):
    with pytest.raises(Refused, match="set “Context window” under Models"):
        forecast_judging(
            define_judge(study, "m", JudgeOptions()), System.objects.first(), endpoint_of(model, context_window=600)
        )


def test_commands_that_start_together_share_one_judge(study, model):
    definitions = [define_judge(study, "test-model", JudgeOptions()) for _ in range(2)]
    runs = [
        prepare_judging(definition, system, endpoint_of(model), None)
        for definition, system in zip(definitions, System.objects.all(), strict=True)
    ]
    assert {run.scope for run in runs} == {str(study.raters.get(source="judge").pk)}


@pytest.mark.parametrize(
    ("language", "earlier_name"), [("it", "the language whose BCP 47 code is it"), ("de-AT", "German")]
)
def test_a_judge_whose_prompt_names_its_language_as_version_0_1_did_is_resumed(db, model, language, earlier_name):
    study = make_study(language=language)
    judge(study, endpoint_of(model), mode="graded")
    stored = Judge.objects.get()
    stored.template, count = re.subn(
        r"(?<=every question in )(Italian|German \(Austria\))", earlier_name, stored.template
    )
    stored.save()
    model.seen = []
    judge(study, endpoint_of(model), mode="graded")
    assert (count, Judge.objects.count(), model.seen) == (1, 1, [])

    study.language = "fi"
    assert define_judge(study, "test-model", JudgeOptions("graded")).judge.pk is None


def test_a_study_that_narrows_its_language_gets_a_new_judge(db, model):
    study = make_study(language="zh")
    judge(study, endpoint_of(model), mode="graded")
    study.language = "zh-Hant"
    study.save()
    judge(study, endpoint_of(model), mode="graded")
    assert Judge.objects.count() == 2
