"""A new kind of thing is one module and one line in its registry."""

from types import SimpleNamespace

from annotation.desk.screens import SCREENS
from annotation.desk.screens.base import Screen
from annotation.models import Task
from scoring.judge import batched
from scoring.judge.kinds import KINDS
from summarization.methods import METHODS, hierarchical
from summarization.methods.recipe import Workload
from summarization.methods.writer import Step
from summarization.models import Provider, Summary
from tests.builders import Desk, endpoint_of, make_book, make_study, rows_of, signed_in
from tests.scoring.test_judge import judge
from tests.summarization.running import summarize


def test_a_method(db, model, researcher, monkeypatch):
    async def summarize_the_opening(writer, chunks):
        return [await writer.write(Step("opening", ""), "chunk", 100, text=chunks[0])]

    method = SimpleNamespace(
        LABEL="The opening alone",
        STEPS_TITLE="Its one step",
        SLOTS={"chunk": hierarchical.SLOTS["chunk"]},
        shortfall=lambda recipe: 0,
        estimate=lambda recipe, book_tokens, chunks: Workload(1),
        summarize=summarize_the_opening,
    )
    monkeypatch.setitem(METHODS, "opening", method)
    Provider.objects.create(model="m")
    assert summarize(endpoint_of(model), [make_book()], method="opening").calls.count() == 1
    client = signed_in(researcher)
    assert "The opening alone" in client.get("/runs/summarize/").text
    assert "Its one step" in client.get(Summary.objects.get().get_absolute_url()).text


def test_a_kind_of_judge(db, model, researcher, monkeypatch):
    kind = SimpleNamespace(**vars(batched) | {"LABEL": "Two at a time", "BATCH_SIZES": [2]})
    monkeypatch.setitem(KINDS, "pairs", kind)
    Provider.objects.create(model="m")
    study = make_study(books=["one"])
    assert "Two at a time" in signed_in(researcher).get("/studies/study/judge/").text
    assert judge(study, endpoint_of(model), mode="pairs").calls.count() == 2
    assert [(row["rater"], row["score"]) for row in rows_of(study, "scores")] == [("test-model-pairs", 75)] * 2


def test_a_screen(task, settings, tmp_path, monkeypatch):
    class RetitleScreen(Screen):
        def clean(self, key, value):
            return value.strip()

        def commit(self, values):
            self.task.remarks = values

    monkeypatch.setitem(SCREENS, "retitle", RetitleScreen)
    (tmp_path / "annotation/desk").mkdir(parents=True)
    (tmp_path / "annotation/desk/retitle.html").write_text('{% extends "annotation/desk/base.html" %}')
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path, *settings.TEMPLATES[0]["DIRS"]]}]
    Task.objects.filter(pk=task.pk).update(kind="retitle")
    desk = Desk(task)
    assert "<title>retitle" in desk.client.get(task.get_absolute_url()).text
    desk.save("title", " The Lamp ")
    desk.submit()
    assert Task.objects.get(status="submitted").remarks == {"title": "The Lamp"}
