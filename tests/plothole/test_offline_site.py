"""The zip as a reviewer gets it: the README, the site and the figures."""

import io
import posixpath
import re
import shlex
import zipfile
from importlib.metadata import version

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import etree, html
from markdown_it import MarkdownIt

from annotation.assignment.plans import apply_plan
from annotation.models import KeyEvent, Label, Preference, Study, Task, Validation, Worker
from annotation.planning.reviewing import ValidationDesign
from annotation.review.exclusion import exclude_tasks
from annotation.review.feedback import give_feedback
from annotation.studies.parts import BookChoice
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from plothole.sample import add_sample_once
from scoring.models import FailedSentence
from scoring.report.scope import Scope
from scoring.report.site import Site, paging
from tests.builders import (
    TEXT,
    Desk,
    add_summaries,
    annotate,
    assign,
    enter,
    import_files,
    make_source_study,
    make_study,
    note,
    open_crowd,
    passage,
    set_practice,
    signed_in,
    validate,
)
from tests.plothole.conftest import HOSTILE
from tests.scoring.covered import measure, told_study
from tests.scoring.judged import add_judge, like_people, read_by_people
from tests.scoring.ranked import make_ranked_study
from tests.scoring.test_report_results import run

pytestmark = pytest.mark.once


class Release:
    def __init__(self, study, **options):
        out = io.BytesIO()
        export(out, "all", "zip", Selection(study, **options), None)
        self.data = out.getvalue()
        archive = zipfile.ZipFile(out)
        self.names = archive.namelist()
        self.files = {name: archive.read(name).decode() for name in self.names}
        self.pages = {name: html.fromstring(self.files[name]) for name in self.names if name.endswith(".html")}
        self.published = "".join(text for name, text in self.files.items() if name.startswith(("site/", "figures/")))

    def text(self, page):
        return words_in(self.pages[f"site/{page}"])

    def tabs(self):
        return self.pages["site/index.html"].xpath("//header/nav/a/text()")

    def check_links(self):
        ids = {name: page.xpath("//@id") for name, page in self.pages.items()}
        reached = set()
        for name, page in self.pages.items():
            assert len(ids[name]) == len(set(ids[name])), name
            for _element, _attribute, link, _position in page.iterlinks():
                path, _sign, anchor = link.partition("#")
                target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name
                assert target in self.files and (not anchor or anchor in ids[target]), (name, link)
                reached.add(target)
        assert {name for name in self.names if name.startswith(("site/", "figures/"))} <= reached


def words_in(element):
    return " ".join(element.text_content().split())


def test_the_first_page_says_who_won_by_how_much_and_why(db):
    release = Release(make_ranked_study(credit="Labels by the harbour team."))
    text = release.text("index.html")
    in_order = [
        "Raters judged whether a summary makes sense",
        "A score is the percentage of each summary’s sentences with no annotation",
        "The system zeta-system has the highest score",
        "zeta-system is 37.5 points more coherent than alpha-system",
        "Differences between systems",
        "zeta-system minus alpha-system",
        "Error types by system",
        "A person, thing, place or idea appears without",
        "on which sentences to mark is kappa",
        "Credit: Labels by the harbour team.",
        f"Made by Plothole {version('plothole')}",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), text), text
    rows = release.pages["site/index.html"].xpath("//*[@id='error-types-by-system']//tbody/tr/th/a")
    assert [(row.text, row.get("href")) for row in rows[::2]] == [
        ("zeta-system", "systems/2.html"),
        ("alpha-system", "systems/1.html"),
    ]
    heads = release.pages["site/index.html"].xpath("//*[@id='error-types-by-system']//thead//th/text()")
    assert heads[3:] == ["entity omission", "causal omission", "Annotations"]
    assert "These types were not used: event omission, discontinuity" in text
    assert release.tabs() == ["Ranking", "Errors", "Reliability", "Summaries", "Report"]
    assert "Who is Zed?" in release.text("systems/1.html")
    assert "figures/precision-by-source.svg" not in release.names
    release.check_links()


def test_the_report_is_a_page_without_its_appendices(db):
    release = Release(make_ranked_study(guidelines="Ask Dr Private if in doubt."))
    written = html.fromstring(MarkdownIt("gfm-like").disable("linkify").render(release.files["report.md"]))
    body = words_in(written).partition(" Methods ")[2].partition(" Responsible NLP")[0]
    (page,) = release.pages["site/report.html"].find_class("report")
    assert "37.5" in body and "".join(f"Methods{body}".split()) == "".join(page.text_content().split())
    assert "Dr Private" in release.files["report.md"] and "Dr Private" not in release.published


def test_a_judges_signature_is_shown_as_text(db, model):
    study = make_study()
    run(model, "judge", "--system=alpha-system")
    release = Release(study)
    (signature,) = release.pages["site/report.html"].xpath("//pre/text()")
    assert signature.startswith("plothole:") and f"    {signature}\n" in release.files["report.md"]
    assert not re.findall(r"[A-Z]\w+\(\w+=", release.published)


def test_the_first_page_says_that_a_judge_orders_the_systems_differently(db):
    study = read_by_people(6)
    add_judge(study, "contrary", lambda *place: 0.9 - like_people(*place), range(6))
    assert "contrary read 6 books, and puts the systems in a different order" in Release(study).text("index.html")


def test_a_rater_who_gave_no_types_has_no_rates(db):
    study = make_ranked_study()
    mark = {"book": "book00", "system": "alpha-system", "rater": "untyped", "source": "judge", "quote": "Zed"}
    import_files(study, {"a.json": [mark | {"question": "Who?"}]}, missing_books="unread")
    release = Release(study)
    assert "untyped" not in release.files["figures/error-types-by-method.svg"]
    (row,) = release.pages["site/index.html"].xpath("//*[@id='error-types-by-system']//tr[td='untyped']")
    assert [words_in(cell) for cell in row[3:]] == ["", "", "1"]


def test_no_advice_about_the_app_is_published_and_the_pages_keep_theirs(researcher):
    study = make_ranked_study(judges=("one-judge", "other-judge"))
    client, advice = signed_in(researcher), "Click a judge’s name"
    assert advice in client.get("/studies/study/results/agreement/").text
    release = Release(study)
    assert "Judge against judge" in release.published
    assert not re.findall(rf"{advice}|An admin|Choose a baseline|Download|<form|<script|/studies/", release.published)
    assert advice in client.get("/studies/study/results/agreement/").text


def test_weak_agreement_is_not_laid_on_a_judge_that_agrees_well(db):
    study = make_ranked_study()
    import_files(study, {"j.json": {"book00": None}}, system="alpha-system", rater="blind", missing_books="clean")
    assert "This applies only to these judges and systems: blind (alpha-system)." in Release(study).text("index.html")


def test_a_summary_has_everyones_marks_and_only_those_that_count(study, first, second, admin):
    add_summaries(study, ["practice"])
    set_practice(study, admin, "practice", "for good")
    mine, theirs = (assign(study, person, "one")[0] for person in (first, second))
    annotate(mine, note(mine, "Zed arrives"), note(mine, "keeps", "leaves", question="Stays or goes?"))
    annotate(theirs, note(theirs, "arrives by", question="From where?"))
    excluded = assign(study, first, "two")[0]
    annotate(excluded, note(excluded, "night", question="An excluded question"))
    exclude_tasks(study, Task.objects.filter(pk=excluded.pk), "Rushed", admin)
    for judge, quote in (("shown-judge", "The lamp is out."), ("shown-judge", "Not in it."), ("hidden-judge", "Zed")):
        row = {"book": "one", "system": "alpha-system", "rater": judge, "source": "judge", "quote": quote}
        import_files(study, {"a.json": [row | {"question": f"Asked by {judge}"}]}, missing_books="unread")
    study.raters.filter(name="hidden-judge").update(is_hidden=True)
    FailedSentence.objects.create(task=study.tasks.get(rater__name="shown-judge"), sentence=3)
    decoy = {"start": 0, "end": 3, "quote": "Ana", "question": "A decoy", "standing": "decoy"}
    study.annotations.create(task=mine, **decoy)

    release = Release(study)
    (article,) = release.pages["site/summaries/1.html"].xpath("//article[.//mark]")
    assert [(mark.text, mark.get("class")) for mark in article.iter("mark")] == [
        ("keeps", "people shade-2"),
        ("Zed ", "people shade-2"),
        ("arrives", "people shade-4"),
        (" by", "people shade-2"),
        ("The lamp is out.", "judge"),
        ("Ana ", "failed"),
        ("leaves", "failed people shade-2"),
        (" for good.", "failed"),
    ]
    assert "".join(article.xpath("div[@class='prose']/text() | .//mark/text()")) == TEXT
    text = words_in(article)
    assert "Sentence 2: marked by 2 of 3" in text and "keeps and leaves Stays or goes? annotator-1" in text
    assert "not found in the text Not in it. Asked by shown-judge" in text
    assert len(article.xpath(".//li")) == 5
    assert not re.findall("hidden-judge|An excluded question|A decoy", release.published)
    release.check_links()


def test_nothing_private_is_published_even_with_names(first, second, admin):
    source = "Quoted words open the SECRET source. Ana keeps the lighthouse."
    study = make_source_study(people=[first, second], source=source, books=("one", "two"))
    first.name = "SECRET name"
    first.save()
    for task in assign(study, first, "one"):
        Desk(task).save("comment", "SECRET comment")
        annotate(task, note(task, "Zed", types=[]) | _typed(study) | {"evidence": [passage("Quoted words", source)]})
    give_feedback(task, "SECRET feedback", admin)
    apply_plan(study, ValidationDesign(), None)
    for task in study.tasks.filter(kind="validate"):
        validate(task, "partial")
    Validation.objects.update(comment="SECRET verdict")
    Desk(assign(study, second, "two")[0]).post("hand-back", reason="SECRET hand-back")
    crowd = open_crowd(study)
    enter(crowd, "SECRET-worker").client.post("/work/")
    done, excluded = Worker.objects.get().rater.tasks.all()
    for task in (done, excluded):
        annotate(task, note(task, "night") | _typed(study))
    exclude_tasks(study, Task.objects.filter(pk=excluded.pk), "SECRET exclusion", admin)

    release = Release(study, names=True)
    assert "first-person" in release.files["csv/annotations.csv"]
    assert "Evidence: Quoted words" in release.text("summaries/1.html")
    assert "were done implausibly fast" in release.text("index.html")
    assert "Validation: partially agree" in release.text("summaries/1.html")
    assert done.rater.name in release.text("summaries/1.html")
    assert not re.findall("SECRET.{9}|lighthouse|first-person|second-person|the-admin", release.published)
    assert "made with names" in release.files["README.md"]
    assert "made with names" not in Release(study).files["README.md"]


def _typed(study):
    return {"types": [study.error_types.first().pk], "severity": next(iter(study.protocol.severities), "")}


def test_a_figure_is_the_pages_own_download_with_its_notes_and_no_book_text(researcher, model):
    study = told_study(is_sample=True, credit="A model made these labels. " * 6)
    measure(study, model)
    assert KeyEvent.objects.update(quote="SECRET quote")
    release = Release(study)
    svg = release.files["figures/coverage.svg"]
    assert svg == signed_in(researcher).get("/studies/study/results/coverage/coverage.svg").text
    chart = etree.fromstring(svg)
    lines = chart.findall("{*}text[@font-size='10']")
    assert " ".join(line.text for line in lines) == f"{study.credit} Coverage is model-labelled, by test-model."
    assert len(lines) == 3 and int(lines[-1].get("y")) < int(chart.get("height"))
    assert release.pages["site/errors.html"].xpath("//*[@id='coverage']")
    assert not re.findall("SECRET|The keeper walks", release.published)
    release.check_links()


def test_the_sample_and_a_copy_of_it_never_claim_the_work_of_people(db):
    add_sample_once()
    sample = Study.objects.get()
    release = Release(sample)
    copy = make_study("copy", books=())
    import_files(copy, {"all.zip": release.data})
    for own in (release, Release(Study.objects.get(slug="copy"))):
        body = own.files["report.md"].partition("## References")[0]
        assert "Model-labelled raters read 30 summaries" in body
        assert "Text marked by model-labelled raters" in own.text("summaries/1.html")
        pages = [own.text(page) for page in ("index.html", "errors.html", "reliability.html", "systems/1.html")]
        for text in (body, *pages):
            assert not re.findall(r"(?i)\b(?:annotators?|people|humans?)\b", text.replace(sample.credit, ""))


def test_users_text_stays_text_and_names_no_file(full_study):
    add_summaries(full_study, ["CON", "con", "../up", "a:b?"], ["..\\NUL", "Case", "case"])
    full_study.credit = f"{HOSTILE}\n\n# [x](http://127.0.0.1:9/) ![y](y.png)"
    full_study.save()
    compared = full_study.tasks.filter(kind="compare").first()
    Preference.objects.create(task=compared, criterion="overall", choice="a", reason=HOSTILE)
    Task.objects.filter(pk=compared.pk).update(status="submitted")
    release = Release(full_study)
    assert release.pages["site/reliability.html"].xpath("//*[@id='precision-by-source']")
    assert release.pages["site/index.html"].xpath("//*[@id='preferences-by-criterion']")
    assert all(re.fullmatch(r"[a-z\d_/-]+\.[a-z]+", name) for name in set(release.names) - {"README.md"})
    assert len(set(release.names)) == len(release.names)
    assert "<script" not in release.published and "7007" not in release.text("index.html").replace(HOSTILE, "")
    assert release.text("summaries/1.html").count(HOSTILE) > 8
    charts = [etree.fromstring(text) for name, text in release.files.items() if name.endswith(".svg")]
    assert any(HOSTILE in "".join(chart.itertext()) for chart in charts)
    readme = html.fromstring(MarkdownIt("gfm-like").disable("linkify").render(release.files["README.md"]))
    assert readme.findtext("h1") == HOSTILE and not readme.xpath("//script | //img")
    assert all(link in release.files for link in readme.xpath("//@href"))
    release.check_links()


def test_an_empty_study_says_that_it_has_no_ranking(db):
    release = Release(make_study(books=()))
    assert list(release.pages) == ["site/index.html", "site/report.html"] and release.tabs() == ["Ranking", "Report"]
    assert "there is no ranking" in release.text("index.html")
    assert "figures/" not in release.files["README.md"]
    release.check_links()


def test_another_protocol_in_several_languages_is_in_english_and_its_own_words(first, researcher):
    study = make_source_study("translation", [first], books=("one", "two"))
    study.summaries.filter(book__key="one").update(language="cs")
    study.summaries.filter(book__key="two").update(language="ja")
    for task in assign(study, first, "one") + assign(study, first, "two"):
        annotate(task, note(task, "Zed") | _typed(study) | {"severity": "major"})
    Label.objects.all().delete()
    release = Release(study)
    text = release.text("index.html")
    assert "Errors by severity" in text and "Error types by system" not in text
    assert "Ranking: Czech" in text and "Ranking: Japanese" in text and "(minor 1, major 5)" in text
    assert {"figures/ranking.svg", "figures/ranking-ja.svg"} < set(release.names)
    assert "annotator-1 -5.00" in release.text("summaries/1.html")
    assert release.pages["site/summaries/1.html"].xpath("//article/div/@lang") == ["cs", "cs", "ja", "ja"]
    for name, page in release.pages.items():
        assert not re.findall(r"(?i)\b(?:summary|summaries|books?)\b", words_in(page)), name
    release.check_links()

    response = signed_in(researcher).get("/studies/sourced/export/?table=all", headers={"Accept-Language": "ko"})
    korean = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert {name: korean.read(name).decode() for name in korean.namelist()} == release.files


def test_many_books_share_pages_and_need_no_more_queries(db, monkeypatch):
    monkeypatch.setattr(paging, "FULL_PAGE", 1)
    monkeypatch.setattr(paging, "MOST_PAGES", 4)
    queries = []
    for slug, books in (("few", 12), ("many", 40)):
        study = make_ranked_study(slug, books)
        cache.clear()
        with CaptureQueriesContext(connection) as captured:
            files = dict(Site(Scope(study, BookChoice()), []).files())
        queries.append(len(captured))
    pages = [text for name, text in files.items() if name.startswith("site/summaries/")]
    assert [page.count("<article") for page in pages] == [20, 20, 20, 20]
    assert queries[0] == queries[1]
    Release(study).check_links()


def test_the_readme_accounts_for_every_file_and_its_commands_give_the_ranking_again(db, fresh):
    release = Release(make_ranked_study())
    readme = release.files["README.md"]
    listed = re.findall(r"^\| `(.+?)` \|", readme, re.MULTILINE)
    for name in release.names:
        folder, _slash, file = name.partition("/")
        if folder in ("csv", "jsonl"):
            assert f"{folder}/" in listed and file.removesuffix(f".{folder}") in listed
        else:
            assert ("site/" if folder == "site" else name) in listed
    assert f"made by Plothole {version('plothole')}" in readme

    (fresh.home / "study.zip").write_bytes(release.data)
    for line in readme.split("```sh\n")[1].split("```")[0].splitlines():
        program, *arguments = shlex.split(line)
        assert program == "plothole"
        fresh.run(*arguments)
    ranking = (fresh.home / "ranking.csv").read_bytes().decode()
    assert "1,zeta-system," in ranking and ranking == release.files["csv/ranking.csv"]
