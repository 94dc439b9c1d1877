"""Quotes as they were seen, and splitting stored summaries again."""

import json

import pytest

from annotation.models import CoverageCheck, EventAnswer, EventList, KeyEvent, Task
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from summarization.errors import Refused
from summarization.models import Run, Summary
from tests.builders import annotate, assign, exported, import_files, make_study, note, person_in, rows_of, signed_in

KOREAN = "**김철수**는 떠났다. 영희는 남았다."
LINES = ["1. **Opening**", "- Mara waits.", "- Tom sails.", "2. **Middle**", "- Zed comes.", "3. **End:**"]
TEXT = "\n".join(LINES)
OLD_SPLIT = [[TEXT.index(line), TEXT.index(line) + len(line)] for line in LINES]
PAGE = "/studies/study/split-again/"


def test_a_quote_is_exported_shown_and_found_as_it_was_seen(first, researcher):
    study = make_study(books=["one"], systems=["s"], text=KOREAN, people=[first])
    (task,) = assign(study, first, "one")
    annotate(task, note(task, "김철수**는", "영희"))

    (row,) = rows_of(study, "annotations")
    assert (row["quote"], row["quote_as_seen"], row["quote_2_as_seen"]) == ("김철수**는", "김철수는", "영희")
    page = signed_in(researcher).get("/studies/study/annotations/", {"q": "김철수는"}).text
    assert "<q>김철수는</q>" in page
    assert not import_files(study, {"a.csv": exported(study, "annotations", "csv")}).added


@pytest.mark.parametrize("offsets", [{}, {"start": 2, "end": 8}])
def test_an_imported_quote_may_be_as_it_was_seen(db, offsets):
    study = make_study(books=["one"], systems=["s"], text=KOREAN)
    row = {"book": "one", "system": "s", "rater": "r", "quote": "김철수는", "question": "누구?"}
    import_files(study, {"a.json": [row | offsets]})
    (stored,) = rows_of(study, "annotations")
    assert (stored["start"], stored["end"], stored["quote"], stored["anchoring"]) == (2, 8, "김철수**는", "exact")


@pytest.fixture
def old(db):
    """A person marked Zed. The judge gave no verdict on Tom's sentence or the last label."""
    study = make_study(books=["one"], systems=["s"], text=TEXT)
    Summary.objects.update(sentences=OLD_SPLIT)
    import_files(study, {"a.csv": "book,system,rater,quote,question\none,s,r,Zed,Who?"})
    probabilities = {1: 0.0, 2: 0.1, 4: 0.0, 5: 0.9}
    rows = [{"book": "one", "system": "s", "sentence": n, "probability": p} for n, p in probabilities.items()]
    import_verdicts(study, "v.json", json.dumps(rows).encode(), VerdictOptions("judge"), None)
    return study


def scores(study):
    return {row["source"]: round(row["score"], 1) for row in rows_of(study, "readings")}


def test_splitting_again_corrects_the_scores_and_keeps_every_mark(old, researcher):
    client, summary = signed_in(researcher), Summary.objects.get()
    events = EventList.objects.create(study=old, book=summary.book)
    event = KeyEvent.objects.create(event_list=events, number=1, text="Zed comes.", position=0.5)
    check = CoverageCheck.objects.create(event_list=events, summary=summary, model="m")
    EventAnswer.objects.create(coverage_check=check, event=event, sentence=4)
    marks = rows_of(old, "annotations"), rows_of(old, "marks")
    assert scores(old) == {"human": 83.3, "judge": 75.0}
    before = client.get("/studies/study/results/").text
    assert PAGE in before
    assert "83.3" in before
    assert "1. Opening · 2. Middle · 3. End:" in client.get(PAGE).text

    after = client.post(PAGE, follow=True).text

    assert PAGE not in after
    assert "66.7" in after
    assert scores(old) == {"human": 66.7, "judge": 50.0}
    assert (rows_of(old, "annotations"), rows_of(old, "marks")) == marks
    judged = [(row["verdict"], row["probability"]) for row in rows_of(old, "sentences", source="judge")]
    assert judged == [("clean", 0.1), ("failed", None), ("confusing", 0.9)]
    assert EventAnswer.objects.get().sentence == 2
    client.post(PAGE)
    assert old.events.filter(action="split again").count() == 1


def test_splitting_again_waits_for_work_that_counts_sentences(old, researcher):
    client, person = signed_in(researcher), old.raters.get(source="human")
    run = Run.objects.create(job="judge", scope=str(old.judges.get().pk), endpoint={})
    assert "still working" in client.post(PAGE).text
    run.delete()
    Task.objects.create(study=old, rater=person, summary=Summary.objects.get(), kind="coverage", status="started")
    assert "checking the coverage" in client.post(PAGE).text
    assert Summary.objects.get().sentences == OLD_SPLIT


def test_the_draft_of_a_coverage_task_that_lapsed_moves_too(old, researcher):
    draft = {"event:a": {"value": {"sentence": 4}, "clock": {"tab": 1}}}
    about = {"study": old, "rater": old.raters.get(source="human"), "summary": Summary.objects.get()}
    task = Task.objects.create(**about, kind="coverage", status="lapsed", draft=draft)
    signed_in(researcher).post(PAGE)
    task.refresh_from_db()
    assert task.draft["event:a"]["value"] == {"sentence": 2}


def test_a_researcher_of_one_study_cannot_change_the_scores_of_another(old):
    make_study("other", books=()).systems.set(old.systems.all())
    assert "Ask a researcher of all studies" in signed_in(person_in(old, "own", "researcher")).post(PAGE).text
    assert Summary.objects.get().sentences == OLD_SPLIT


def test_an_export_from_before_the_new_split_changes_no_verdict(old, researcher):
    readings, bundle = exported(old, "readings", "csv"), exported(old, "all")
    signed_in(researcher).post(PAGE)
    before = rows_of(old, "sentences")

    report = import_files(old, {"readings.csv": readings})
    assert "“failed_sentences” differs" in " ".join(report.notes)
    with pytest.raises(Refused, match="is split into different sentences"):
        import_files(old, {"all.zip": bundle})
    assert rows_of(old, "sentences") == before


def test_the_zip_keeps_the_sentences_of_a_summary_that_nobody_read(db):
    study = make_study(books=["one"], systems=["s"], text=TEXT)
    Summary.objects.update(sentences=OLD_SPLIT)
    other = make_study("other", books=())
    import_files(other, {"all.zip": exported(study, "all")})
    assert other.summaries.get().sentences == OLD_SPLIT
