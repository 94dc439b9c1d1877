"""Results speak in the protocol's words, and their lists keep the filter that led to them."""

import re
from dataclasses import replace

import pytest
from django.utils import translation
from lxml import html

from annotation.models import Study
from annotation.protocols import PROTOCOLS
from annotation.protocols.base import Words
from annotation.studies.setup import create_study, give_protocol
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from scoring.judge.managing import hide_judge
from scoring.results.pages import PAGES
from scoring.results.wording import reword
from tests.builders import SOURCE, add_summaries, import_files, make_source_study, signed_in
from tests.scoring.judged import TEXT, add_judge, label, like_people, read_by_people, usual_marks
from tests.scoring.reported import report_without_references

pytestmark = pytest.mark.django_db
LISTS = ["summaries", "annotations", "disagreements", "verdicts", "choices", "two-judges", "headline"]


def main_of(client, address):
    page = html.fromstring(client.get(address).text)
    return next(iter(page.xpath("//main")), page)


def test_no_results_page_speaks_of_summaries_books_or_confusion(researcher):
    built_in = PROTOCOLS["translation"]
    words = replace(built_in.words, text="Reply", source="Support query")
    protocol = replace(
        built_in, name="tone", judges="whether a reply is polite", severities={}, weights={}, words=words
    )
    study = create_study(give_protocol(Study(slug="study", name="Tone"), protocol))
    add_summaries(study, [f"book{number}" for number in range(12)], text=TEXT)
    label(study, "reader", usual_marks, range(12))
    label(study, "other", usual_marks, range(6))
    add_judge(study, "summary-judge", like_people)
    choice = {"book": "book0", "system_a": "alpha-system", "system_b": "beta-system", "rater": "reader"}
    import_files(study, {"choices.json": [choice | {"criterion": "overall", "winner": "alpha-system"}]})
    client = signed_in(researcher)
    paths = [*(f"results/{page}" for page in PAGES), *LISTS, f"summaries/{study.summaries.first().pk}"]
    texts = {path: " ".join(main_of(client, f"/studies/study/{path}/").itertext()) for path in paths}
    texts["report"] = report_without_references(study)
    foreign = re.compile(r".{0,30}(?:summar(?!y-j)|confus|(?<!under )\bbooks?\b|replys|querys).{0,30}", re.I)
    assert {path: found for path, text in texts.items() if (found := foreign.findall(text))} == {}
    assert "on 12 support queries" in texts["results/systems"]
    assert "On the 12 replies that several annotators read" in texts["results/agreement"]
    assert "Reply A" in texts["choices"]
    assert "summary-judge" in texts["results/agreement"]


def test_a_protocols_word_stays_text(researcher):
    words = replace(PROTOCOLS["translation"].words, text="<b>FAQ {x}")
    assert reword("Summaries of {summaries}: each summary", words) == "<b>FAQ (x)s of {summaries}: each <b>FAQ (x)"
    create_study(give_protocol(Study(slug="study", name="Odd"), replace(PROTOCOLS["translation"], words=words)))
    page = signed_in(researcher).get("/studies/study/summaries/").text
    assert ("&lt;b&gt;FAQ" in page, "<b>FAQ" in page) == (True, False)


def test_korean_particles_and_counters_follow_the_noun():
    with translation.override("ko"):
        words = Words(text="메시지")
        assert reword("요약을 책 {count}권과 요약으로", words) == "메시지를 원문 {count}편과 메시지로"
        assert reword("요약으로 요약이", Words()) == "글로 글이"


def test_a_translations_page_shows_the_original_and_the_severity(researcher):
    study = make_source_study("translation")
    mark = {"book": "one", "system": "alpha-system", "rater": "r", "quote": "Zed", "types": "accuracy", "question": ""}
    import_files(study, {"a.json": [mark | {"severity": "major"}, mark | {"quote": "Ana leaves", "severity": "minor"}]})
    client = signed_in(researcher)
    page = client.get(f"/studies/sourced/summaries/{study.summaries.get(system__name='alpha-system').pk}/")
    assert SOURCE in page.text
    assert [note["question"] for note in page.context["data"]["notes"]] == ["major · accuracy", "minor · accuracy"]
    assert client.get("/studies/sourced/annotations/?severity=major").context["page"].paginator.count == 1


def test_lists_keep_the_filter_that_led_to_them(researcher):
    study, client = read_by_people(), signed_in(researcher)
    whole = add_judge(study, "whole", like_people)
    partial = b"book,system,sentence,verdict\nbook0,alpha-system,9,confusing"
    import_verdicts(study, "v.csv", partial, VerdictOptions("partial"), None)

    def listed(query):
        return client.get(f"/studies/study/summaries/?{query}").context["rows"]

    assert [len(listed(f"with=failed+sentences&rater={name}")) for name in ("whole", "partial")] == [0, 1]
    assert {reading.rater.name for _, readings in listed("raters=whole") for reading in readings} == {"whole"}
    cases = main_of(client, "/studies/study/two-judges/?judge=partial&against=whole&books=book0")
    assert [link.partition("?")[2] for link in cases.xpath(".//li//a/@href")] == ["books=book0"]

    hide_judge(whole, None, hidden=True)
    (form,) = main_of(client, "/studies/study/annotations/?rater=whole").xpath(".//form[@role='search']")
    assert form.fields["rater"] == "whole"
