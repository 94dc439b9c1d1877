import re
from itertools import cycle, islice

import pytest
from django.core.management import call_command

from annotation.assignment.annotators import TOO_FAST
from annotation.assignment.pace import usual_minutes
from summarization.library import add_book
from summarization.provenance import trace
from summarization.text.books.parsed import ParsedBook
from summarization.text.scripts import pattern_of_name
from tests.builders import annotate, assign, endpoint_of, make_book, make_study
from tests.korean import NAMES_AND_MENTIONS, PEOPLE, STORY, SUMMARY
from tests.summarization.running import summarize

pytestmark = pytest.mark.django_db
JAPANESE = "渡し守の娘は老人から錆びた鍵を預かり、水車小屋の床下で古い帳簿を見つけた。娘はそれを川に流した。"


def obeying(seen):
    """As long as it was asked to be, in Korean words or Japanese characters."""
    count, unit = re.search(r"(\d+) (words|characters)", seen.prompt).groups()
    if unit == "characters":
        return "".join(islice(cycle(JAPANESE), int(count) - 1)) + "。"
    return " ".join(islice(cycle(SUMMARY.split()), int(count))) + "."


@pytest.mark.parametrize("method", ["hierarchical", "incremental"])
@pytest.mark.parametrize("story", [STORY, JAPANESE * 3], ids=["korean", "japanese"])
def test_a_model_that_obeys_the_asked_length_is_never_asked_again(model, method, story):
    model.reply = obeying
    run = summarize(endpoint_of(model), [add_book(ParsedBook("이야기", "\n\n".join([story] * 40)))], method=method)
    summary = run.system.summaries.get()
    assert run.calls.count() == summary.steps.count() > 3
    assert not summary.steps.exclude(flaw="").exists() and summary.lang == ("ko" if story == STORY else "ja")


def test_a_system_asks_in_its_own_language_whatever_the_books(model):
    model.reply = obeying
    run = summarize(endpoint_of(model), [make_book(paragraphs=80)], language="ko")
    assert all("in Korean" in seen.prompt and "language of the" not in seen.prompt for seen in model.seen)
    assert (run.system.summaries.get().language, run.calls.filter(attempt__gt=1).count()) == ("ko", 0)


@pytest.mark.parametrize("mode", ["graded", "sentence"])
def test_a_judge_writes_its_questions_in_the_studys_language(model, mode):
    make_study(text=SUMMARY, language="ko")
    call_command("judge", system="alpha-system", mode=mode, provider="openai", model="m", base_url=model.url)
    assert model.seen and all("Write every question in Korean" in seen.prompt for seen in model.seen)


@pytest.mark.parametrize("name", ["순덕", "순덕이는", "순덕에게서"])
def test_a_name_is_followed_under_any_particle(model, name):
    model.reply = lambda seen: SUMMARY
    run = summarize(endpoint_of(model), [add_book(ParsedBook("이야기", STORY))])
    assert {step.mentions for step in trace(run.system.summaries.get(), name)} == {4}


def test_a_name_is_told_from_its_particles_and_its_surname():
    for name, mentions in (NAMES_AND_MENTIONS | {"하은": ["하은"] * 2, "정은": ["정은"] * 2}).items():
        assert re.findall(pattern_of_name(name), PEOPLE) == mentions


def test_reading_time_goes_by_the_script(first):
    thai = make_study("thai", people=[first], text="ลูกสาวของคนเฝ้าประภาคารพบจดหมายของพ่อ" * 100)
    task = assign(thai, first, "one")[0]
    annotate(task)
    thai.tasks.update(active_seconds=20)
    assert task.summary.words == 1 and thai.tasks.filter(TOO_FAST).count() == 1
    assert 20 < usual_minutes(thai.summaries) < 30
