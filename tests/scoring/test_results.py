import html
import re

import pytest
from lxml import etree

from annotation.models import Annotation
from scoring.results.pages import PAGES
from scoring.results.tabs import SECTIONS
from scoring.stats.estimate import Estimate
from tests.builders import Desk, annotate, assign, import_files, make_study, note, read_csv, rows_of, signed_in

FLAG = {"Zed arrives by night.": {"questions": "Who?", "types": ["entity omission"]}}


def figures(client, page):
    return {figure.slug: figure for figure in client.get(f"/studies/study/results/{page}/").context["figures"]}


@pytest.mark.parametrize("page", sorted({*PAGES, *SECTIONS}))
def test_an_empty_study_says_what_to_do_and_shows_no_number(researcher, page):
    make_study(books=())
    shown = etree.HTML(signed_in(researcher).get(f"/studies/study/results/{page}/").text)
    (only,) = shown.xpath("//*[@id='figures']/*")
    assert only.get("class") == "empty" and " yet, so " in only.text


def test_both_rules_count_only_submitted_work_and_each_summary_once(study, first, second):
    one, again, two = (assign(study, user, book)[0] for user, book in ((first, "one"), (second, "one"), (first, "two")))
    annotate(one, note(one, "Zed", "good"))  # one annotation, in two of the four sentences
    annotate(again)
    annotate(two)
    unsubmitted = assign(study, second, "two")[0]
    Desk(unsubmitted).save("note:1", note(unsubmitted, "Zed"))
    rows = rows_of(study, "scores", rater="humans")
    assert [(r["rule"], r["summaries"], r["score"], r["low"]) for r in rows] == [
        ("sentences", 2, 87.5, None),
        ("annotations", 2, 93.75, None),
    ]


def test_agreement_between_people(study, first, second, researcher):
    mine, theirs = (assign(study, user, "one") for user in (first, second))
    annotate(mine[1])
    assert "agreement-between-people" not in signed_in(researcher).get("/studies/study/results/reliability/").text
    annotate(theirs[1])
    annotate(mine[0], note(mine[0], "Zed arrives"))
    annotate(theirs[0], note(theirs[0], "Zed"))
    assert [row["kappa"] for row in rows_of(study, "agreement")] == [1, None]
    rows = figures(signed_in(researcher), "agreement")["agreement-between-people"].rows
    assert [row.values for row in rows[1:]] == [
        ["alpha-system", 1, 4, Estimate(1, n=1), pytest.approx(600 / 14)],
        ["beta-system", 1, 4, Estimate(n=1), None],
    ]


@pytest.fixture
def judged(first):
    books = [f"book{n}" for n in range(12)]
    study = make_study(books=books, people=[first])
    for system, step in (("alpha-system", 2), ("beta-system", 3)):
        import_files(
            study, {"j.json": dict.fromkeys(books[::step], FLAG)}, system=system, rater="j", missing_books="clean"
        )
    for number, book in enumerate(books[:6]):
        task = assign(study, first, book)[0]
        annotate(task, *[note(task, "Ana")] * (number % 3 > 0))
    return study


def test_differences_are_paired_and_weak_agreement_is_hard_to_miss(judged, researcher):
    found = figures(signed_in(researcher), "systems")
    assert "still mark different sentences" in found["ranking"].warning
    *names, difference = found["differences"].rows[0].values[:5]
    assert (names, difference.value) == (["beta-system", "alpha-system", "j", 12], pytest.approx(25 * 2 / 12))
    assert found["judge-against-people"].rows[0].values[3].value == pytest.approx(25 / 6)
    assert found["human-score-estimated-for-all-summaries"].rows[0].values[2:4] == [6, 6]


def test_every_link_from_a_figure_leads_somewhere(judged, researcher):
    client = signed_in(researcher)
    links = {
        html.unescape(link)
        for page in PAGES
        for link in re.findall(r'href="(/studies/[^"]+)"', client.get(f"/studies/study/results/{page}/").text)
    }
    assert len(links) > 50
    assert {client.get(link).status_code for link in links} == {200}
    row = figures(client, "types")["error-types-by-method"].rows[0]
    assert client.get(row.link).context["page"].paginator.count == row.values[3] == 4
    head = figures(client, "errors")["error-types-by-system"].heads[3]
    assert (head.text, client.get(head.link).context["page"].paginator.count) == ("entity omission", 14)
    assert client.get("/studies/study/disagreements/?flagged_by=judge&q=zed").context["page"].paginator.count == 3


def test_names_stay_text_in_svg_latex_and_csv(first, researcher):
    name = r"=<b>&\input{x}_%" + "\x01"
    study = make_study(people=[first], systems=[name])
    annotate(assign(study, first, "one")[0])
    svg, latex, table = (
        signed_in(researcher).get(f"/studies/study/results/systems/scores-by-system.{kind}")
        for kind in ("svg", "tex", "csv")
    )
    assert name[:-1] in etree.fromstring(svg.content).itertext()
    assert r"=\textless{}b\textgreater{}\&\textbackslash{}input\{x\}\_\% &" in latex.text
    assert read_csv(table.content)[0]["System"] == f"'{name}"


def test_a_repeated_quote_can_be_placed_by_hand(study, researcher):
    table = {"a.csv": "book,system,rater,quote,question\none,alpha-system,r,Ana,Who?"}
    import_files(study, table, missing_books="unread")
    annotation, client = Annotation.objects.get(anchoring="ambiguous", start=0), signed_in(researcher)
    address = f"/studies/study/annotations/{annotation.pk}/place/"
    assert "Choose one of the places" in client.post(address, {"start-1": 5}).text
    client.post(address, {"start-1": annotation.task.summary.text.rindex("Ana")})
    assert not import_files(study, table).added
    assert [row["verdict"] for row in rows_of(study, "sentences")] == ["clean", "clean", "clean", "confusing"]


@pytest.mark.once
def test_trigrams_against_the_book(fresh, tmp_path):
    (tmp_path / "tale.txt").write_text("The keeper walks the shore.")
    (tmp_path / "s.json").write_text('{"tale": "The keeper walks home."}')
    fresh.run("add_summaries", tmp_path / "s.json")
    assert fresh.export("summaries")[0]["novel_trigrams"] is None
    fresh.run("add_books", tmp_path / "tale.txt")
    assert fresh.export("summaries")[0]["novel_trigrams"] == 50


def test_a_mistyped_book_keeps_the_other_filters(judged, researcher):
    page = signed_in(researcher).get("/studies/study/results/", {"books": "typo", "systems": "alpha-system"})
    assert page.status_code == 400 and 'value="alpha-system" checked' in page.text
