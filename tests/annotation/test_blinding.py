"""The two settings that keep work blind turn themselves on, once."""

import pytest

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from tests.builders import Desk, add_summaries, annotate, assign, endpoint_of, make_study, note, signed_in
from tests.scoring.test_judge import judge

pytestmark = pytest.mark.django_db
STYLED = "## Plot\n\n**Ana** keeps the lamp."
SETTINGS = "/studies/study/settings/"


def settings_form(client):
    """What a browser would post if nothing were touched."""
    form = client.get(SETTINGS).context["form"]
    values = {name: form[name].value() for name in form.fields if form[name].value()}
    return values | {f"initial-{name}": bool(form[name].value()) for name in ("widen_spans", "plain_summaries")}


def is_plain(task):
    return "plain-summaries" in Desk(task).client.get(task.get_absolute_url()).text


def test_markdown_is_hidden_before_anyone_sees_it_and_the_admin_is_told(study, first, admin):
    client = signed_in(admin)
    untouched = settings_form(client)
    assert not is_plain(assign(study, first, "one")[0])
    add_summaries(study, ["three"], ["beta-system"], STYLED)
    assert is_plain(assign(study, first, "three")[0])
    assert "texts without formatting" in client.get("/studies/study/").text

    client.post(SETTINGS, untouched | {"name": "Renamed"})
    assert Study.objects.filter(name="Renamed", plain_summaries=True, widen_spans=None).exists()
    turned_off = settings_form(client)
    del turned_off["plain_summaries"]
    client.post(SETTINGS, turned_off)
    assert not is_plain(study.tasks.get(summary__book__key="three"))
    assert "texts without formatting" not in client.get("/studies/study/").text


@pytest.mark.parametrize("settings", [{"plain_summaries": False}, {"systems": ["the-only-one"]}])
def test_an_earlier_study_and_one_with_a_single_system_keep_their_styles(first, settings):
    study = make_study(people=[first], text=STYLED, **settings)
    assert not is_plain(assign(study, first, "one")[0])


@pytest.mark.parametrize(("mode", "widths"), [("sentence", {19, 21}), ("graded", {3})])
def test_a_judge_that_marks_whole_sentences_widens_every_span(study, first, second, admin, model, mode, widths):
    for task in assign(study, first, "one"):
        annotate(task, note(task, "Ana"))
    judge(study, endpoint_of(model), mode=mode)
    apply_plan(study, ValidationDesign(judges=[study.judges.get().pk]), None)
    task = study.tasks.get(kind="validate", summary__book__key="one", summary__system__name="alpha-system")
    assert {end - start for item in Desk(task).page_data()["asked"] for start, end in item["spans"]} == widths
    assert ("every span as whole sentences" in signed_in(admin).get("/studies/study/").text) == (mode == "sentence")
