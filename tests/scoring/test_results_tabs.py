"""The four tabs of the results: what each shows, and in which words."""

import re

import pytest
from lxml import html

from annotation.models import Study
from scoring.results import caching, visits
from scoring.results.pages import PAGES
from tests.builders import import_files, make_study, signed_in
from tests.scoring.judged import TEXT, add_judge, label, like_people, read_by_people, usual_marks
from tests.scoring.test_live_results import ByHand

pytestmark = pytest.mark.django_db
CHOICE = {"book": "book0", "system_a": "alpha-system", "system_b": "beta-system", "rater": "reader"}
STATISTICS = {"Alpha", "Span overlap F1", "Spearman", "Kappa", "AUC", "Paper’s rule", "Tier", "p", "Adjusted p"}
STATISTICS |= {"Precision", "Recall", "Score", "Readings", "Strictness"}


@pytest.fixture
def client(researcher):
    return signed_in(researcher)


@pytest.fixture
def busy():
    study = read_by_people()
    label(study, "other", usual_marks, range(6))
    add_judge(study, "judge", like_people)
    import_files(study, {"choices.json": [CHOICE | {"criterion": "overall", "winner": "alpha-system"}]})
    return study


def page(client, path, **options):
    return html.fromstring(client.get(f"/studies/study/{path}", **options).text)


def test_every_address_is_under_one_of_four_tabs(busy, client):
    paths = {
        "Ranking": ["results/", "results/systems/", "results/preferences/", "choices/"],
        "Errors": ["results/errors/", "results/types/", "results/coverage/", "results/texts/"],
        "Reliability": ["results/reliability/", "results/agreement/", "results/precision/", "disagreements/"],
        "Examples": ["summaries/", "annotations/"],
    }
    for tab, own in paths.items():
        for path in own:
            (row,) = page(client, path).xpath("//nav[@aria-label='Results']")
            assert row.xpath("a/text()") == list(paths)
            assert row.xpath("a[@aria-current='page']/text()") == [tab]


def test_a_tab_fetches_only_the_later_sections_that_the_study_uses(busy, client):
    def later(tab):
        return page(client, f"results/{tab}?limit=9").xpath("//*[@hx-trigger='load']/@hx-get")

    assert later("") == ["/studies/study/results/preferences/?limit=9"]
    assert later("errors/") == ["/studies/study/results/texts/?limit=9"]
    assert later("reliability/") == []
    section = page(client, "results/preferences/", headers={"HX-Target": "figures-preferences"})
    assert section.get("id") == "figures-preferences"
    assert section.xpath("details[@open]/@id") == ["preferences-by-criterion"]


def test_the_ranking_of_a_large_study_waits_for_no_other_section(busy, client, monkeypatch):
    caching.forget_all()
    monkeypatch.setattr(visits, "SMALL_STUDY", -1)
    monkeypatch.setattr(visits, "_background", ByHand())
    client.get("/studies/study/results/")
    assert len(visits._background) == 1
    visits._background.work()
    waiting = page(client, "results/preferences/", headers={"HX-Target": "figures-preferences"})
    assert waiting.xpath("p/@hx-target") == ["#figures-preferences"]
    assert page(client, "results/").xpath("//*[@id='ranking' or @data-updates]/@id") == ["ranking"]


def test_what_a_study_does_not_use_is_absent(client):
    read_by_people()
    ranking = page(client, "results/")
    assert ranking.xpath("//*[contains(@class, 'figure')]/@id") == ["ranking", "differences", "scores-by-system"]
    assert {"Precision", "Verdicts", "Cautions"}.isdisjoint(ranking.xpath("//thead//th/text()"))
    assert "Precision" in client.get("/studies/study/results/systems/scores-by-system.csv").text


def test_every_statistic_is_explained_with_its_table(busy, client):
    seen = set()
    for section in PAGES:
        for figure in page(client, f"results/{section}/").xpath("//*[contains(@class, 'figure')]"):
            shown = STATISTICS & set(figure.xpath(".//thead//th/text()"))
            explained = {
                term.removesuffix(":") for term in figure.xpath(".//ul[contains(@class, 'meanings')]//strong/text()")
            }
            assert shown <= explained, figure.get("id")
            seen |= shown
    assert seen == STATISTICS


def test_the_samples_raters_are_never_called_annotators(busy, client):
    assert "by 2 annotators" in client.get("/studies/study/results/").text
    Study.objects.update(is_sample=True)
    texts = {}
    lists = ["summaries", "annotations", "disagreements", "two-judges"]
    for path in [*(f"results/{section}" for section in PAGES), *lists]:
        shown = page(client, f"{path}/")
        texts[path] = " ".join(shown.xpath("//nav[@aria-label='Results']/following-sibling::*//text()"))
        for address in shown.xpath("//a[text()='CSV' or text()='SVG']/@href"):
            texts[address] = client.get(address).text
    texts["headline"] = page(client, "headline/").text_content()
    human = re.compile(r".{0,30}\b(?:annotators?|people|person|humans?)\b.{0,30}", re.I)
    assert {path: found for path, text in texts.items() if (found := human.findall(text))} == {}
    assert "by 2 model-labelled raters" in texts["headline"]
    assert "Model-labelled raters" in texts["/studies/study/results/systems/differences.csv"]


def test_a_filter_is_called_empty_only_if_it_leaves_no_comparison_either(client):
    study = make_study()
    choice = CHOICE | {"book": "one", "criterion": next(iter(study.protocol.criteria)), "winner": "alpha-system"}
    import_files(study, {"choices.json": [choice]})
    assert "There is nothing here" not in client.get("/studies/study/results/?books=one").text
    assert "There is nothing here" in client.get("/studies/study/results/?books=two").text


def test_a_long_name_is_whole_in_a_chart(client):
    name = "a-very-long-model-name-with-hierarchical-merging-and-a-new-prompt"
    study = make_study(books=["book0"], systems=[name], text=TEXT)
    import_files(study, {"r.json": [{"book": "book0", "system": name, "rater": "r", "failed_sentences": []}]})
    lines = page(client, "results/").xpath("//*[@id='ranking']//svg/text[@x='8']/text()")
    assert "".join(lines) == name
    assert max(map(len, lines)) <= 21
