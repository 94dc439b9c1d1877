import json

import pytest
from django.core.management import call_command

from summarization.errors import Refused
from tests.builders import (
    SOURCE,
    annotate,
    assign,
    exported,
    make_source_study,
    make_study,
    note,
    rows_of,
    signed_in,
)

pytestmark = pytest.mark.django_db
FILLER = "\n\n".join(f"Chapter{n} tells of gulls, ropes and weather. " * 20 for n in range(120))
MARK = {"sentence_num": 2, "quote": "by night", "question": "At noon.", "types": ["contradicted"], "probability": 80}


def judge(model, study, **options):
    marks = [MARK | {"evidence": ["zed  arrives at noon", "Zed sails in"], "severity": "Major"}]
    model.reply = lambda seen: json.dumps({"marks": marks})
    where = {"provider": "openai", "model": "m", "base_url": model.url}
    call_command("judge", system="alpha-system", study=study.slug, **where, **options)


def test_the_judge_sees_the_whole_source_and_its_quotes_are_checked(model, researcher):
    study = make_source_study(source=SOURCE + " {braces}")
    for threshold in (None, None, 0.5):
        judge(model, study, threshold=threshold)
    (seen,) = model.seen
    assert SOURCE + " {braces}" in seen.prompt and "confus" not in seen.prompt
    found = [(row["source_start"], row["source_quote"]) for row in rows_of(study, "evidence")]
    assert found == [(SOURCE.index("Zed"), "Zed arrives at noon"), (None, "Zed sails in")] * 2
    assert {row["source_shown"] for row in rows_of(study, "readings")} == {"whole"}
    assert {row["severity"] for row in rows_of(study, "annotations")} == {""}
    assert "2 quotes as evidence, of which we found 1" in exported(study, "report", "md").decode()
    assert "retriev" not in signed_in(researcher).get("/studies/sourced/results/").text


def test_a_long_source_goes_by_passages_and_every_result_says_so(model, researcher, capsys):
    study = make_source_study("translation", source=f"{FILLER}\n\n{SOURCE}\n\n{FILLER}")
    judge(model, study)
    assert "Her brother Zed arrives" in model.seen[0].prompt and "Chapter60" not in model.seen[0].prompt
    assert "passages found by a search" in capsys.readouterr().err
    assert [row["severity"] for row in rows_of(study, "annotations")] == ["major"]
    pages = [signed_in(researcher).get(f"/studies/sourced/results/{page}").text for page in ("", "agreement/")]
    assert all("retrieval missed the passage" in text for text in [*pages, exported(study, "report", "md").decode()])


def test_what_cannot_be_judged_against_a_source_is_refused_before_any_call(model, tmp_path):
    study = make_source_study(source="")
    with pytest.raises(Refused, match="has no text to check against"):
        judge(model, study)
    with pytest.raises(Refused, match="use the graded mode"):
        judge(model, study, mode="sentence")
    (prompt := tmp_path / "prompt.txt").write_text("{source} {numbered_summary}")
    with pytest.raises(Refused, match="does not see the source"):
        judge(model, make_study(), prompt=prompt)
    assert not model.seen


def test_one_chart_has_the_scores_of_both_studies(first, second, researcher):
    sourced, study, client = make_source_study(people=[second]), make_study(people=[first]), signed_in(researcher)
    annotate(assign(study, first, "one")[0])
    assert "Across studies" not in client.get("/studies/study/results/").text
    task = assign(sourced, second, "one")[0]
    annotate(task, note(task, "Zed", types=["contradicted"]))
    figure = client.get("/studies/study/results/").context["figures"][-1]
    assert [(dot.group, dot.estimate.value) for dot in figure.chart.dots] == [
        ("alpha-system: coherence", 100),
        ("alpha-system: faithfulness", 75),
    ]
