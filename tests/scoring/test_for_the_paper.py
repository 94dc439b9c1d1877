import io
import shutil
import subprocess
import zipfile

import pytest

from annotation.models import Annotation, Label, Rater
from tests.builders import exported, import_files, make_study, rows_of, signed_in
from tests.scoring.test_results import figures

BOOKS = [f"book{n}" for n in range(12)]
ODD = "등불 & 100%_{x}"


@pytest.fixture
def ranked(db):
    """Two people, on a bad system and two good ones."""
    study = make_study(books=BOOKS, systems=["bad", "good", ODD])
    readings, marks = [], []
    for number, book in enumerate(BOOKS):
        for system, quotes in {"bad": ["Zed", "out", "good"], "good": ["Zed"], ODD: ["out"]}.items():
            for person in ("one", "two"):
                about = {"book": book, "system": system, "rater": person}
                readings.append(about | {"failed_sentences": []})
                skips_one = (number + len(system)) % (3 if person == "one" else 4) == 0
                marks += [
                    about | {"quote": quote, "question": "Why?", "types": ["salience"]} for quote in quotes[skips_one:]
                ]
    import_files(study, {"readings.json": readings, "marks.json": marks})
    return study


def test_the_ranking_comes_first_and_shows_who_cannot_be_told_apart(ranked, researcher):
    first = next(iter(figures(signed_in(researcher), "systems").values()))
    assert [row.values[6] for row in first.rows] == ["a", "a", "b"]
    assert first.rows[-1].values[0] == "bad"
    assert "Results so far" in signed_in(researcher).get("/studies/study/headline/").text


def test_the_resampled_alpha_is_the_librarys(ranked, researcher):
    row = rows_of(ranked, "between_people")[0]
    shown = figures(signed_in(researcher), "agreement")["agreement-between-people"].rows[0].values[3]
    assert shown[:3] == pytest.approx((row["alpha"], row["low"], row["high"]))


@pytest.mark.parametrize(
    ("page", "change"),
    [
        ("systems", lambda: Annotation.objects.filter(quote="Zed").update(end=60)),
        ("types", lambda: Label.objects.update(error_type=Label.objects.first().error_type.study.error_types.first())),
        ("agreement", lambda: Rater.objects.filter(name="one").update(name="uno")),
    ],
)
def test_a_page_is_never_stale(ranked, researcher, page, change):
    before = figures(signed_in(researcher), page)
    assert figures(signed_in(researcher), page) == before
    change()
    assert figures(signed_in(researcher), page) != before


def test_filters_hold_and_a_wrong_one_is_refused(ranked, researcher):
    client = signed_in(researcher)
    page = client.get("/studies/study/results/?systems=bad&systems=good&raters=one")
    assert len(page.context["figures"][0].rows) == 2
    assert "/results/errors/?systems=bad&amp;systems=good&amp;raters=one" in page.text
    assert client.get("/studies/study/results/?systems=none").status_code == 400


def test_two_people_disagree_once_on_each_sentence(ranked, researcher):
    page = signed_in(researcher).get("/studies/study/disagreements/?system=good")
    assert (page.context["page"].paginator.count, page.text.count("Ana keeps the lamp.")) == (5, 5)


def test_the_report_leaves_blanks_and_is_in_the_zip(ranked):
    text = exported(ranked, "report", "md").decode()
    assert ("36 summaries of 12 books" in text, "[FILL IN: how annotators were recruited]" in text) == (True, True)
    assert "[no interval]" not in text
    assert zipfile.ZipFile(io.BytesIO(exported(ranked, "all"))).read("report.md").decode() == text


@pytest.mark.once
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed.")
def test_the_latex_compiles(ranked, tmp_path):
    (tmp_path / "report.tex").write_bytes(exported(ranked, "report", "tex"))
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "report.tex"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-1500:]
