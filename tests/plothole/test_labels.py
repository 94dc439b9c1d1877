import io

import pytest

from annotation.studies.labels import label_options
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from plothole.exchange.exports.table import TABLES
from scoring.results.pages import PAGES
from summarization.errors import Refused
from summarization.models import SummaryLabel
from tests.builders import exported, import_files, make_study, read_csv, rows_of, signed_in
from tests.scoring.simulated import import_scores
from tests.scoring.test_ranking import read

pytestmark = pytest.mark.django_db


def number(one):
    return int(one.book.removeprefix("book"))


@pytest.fixture
def labelled():
    """System a leads on the six books of fantasy, and b on the twelve of crime."""
    scores = read("a", 80, range(6)) + read("a", 20, range(6, 18)) + read("b", 50, range(18))
    return import_scores(
        scores, genre=lambda one: "=fantasy" if number(one) < 6 else "crime", length=number, domain="fiction"
    )


def test_extra_columns_are_kept_corrected_and_exported():
    study = make_study(books=())
    table = f",book,summary,Genre,prompt\n0,one,It is.,Crime,{'x' * 201}\n1,two,It was.,,short\n"
    report = import_files(study, {"s.csv": table})
    assert report.notes == [
        "s.csv: these columns are kept as labels: genre.",
        "s.csv: these columns are not imported: prompt.",
    ]
    assert not import_files(study, {"s.csv": table}).added
    assert import_files(study, {"s.csv": table.replace("Crime", "1984")}).changes == ["1 label gets a new value."]
    assert [row["genre"] for row in rows_of(study, "summaries")] == ["1984", None]


@pytest.mark.parametrize(("table", "kind"), [("summaries", "csv"), ("summaries", "xlsx"), ("all", "zip")])
def test_labels_come_back_from_an_export(labelled, table, kind):
    before, data = rows_of(labelled, "summaries"), exported(labelled, table, kind)
    SummaryLabel.objects.all().delete()
    import_files(labelled, {f"again.{kind}": data})
    assert rows_of(labelled, "summaries") == before


def test_labels_that_tell_summaries_apart_are_offered(labelled):
    assert label_options(labelled) == {"genre": ["=fantasy", "crime"], "length": ["0..5", "6..11", "12..17"]}


def test_a_label_filters_every_page_and_is_never_stale(labelled, researcher):
    client = signed_in(researcher)

    def leader(*labels):
        row = client.get("/studies/study/results/", {"labels": labels}).context["figures"][0].rows[0]
        return row.values[0], row.values[3]

    assert (leader(), leader("genre==fantasy"), leader("genre=crime", "length=0..7")) == (("b", 18), ("a", 6), ("b", 2))
    assert leader("genre==fantasy", "genre=crime") == leader()
    SummaryLabel.objects.filter(summary__book__key="book6", name="genre").update(value="=fantasy")
    assert leader("genre==fantasy") == ("a", 7)
    assert client.get("/studies/study/summaries/?labels=genre=crime").context["page"].paginator.count == 22
    assert client.get(f"/studies/study/summaries/{labelled.summaries[0].pk}/?labels=genre=crime").status_code == 200
    for page in PAGES:
        assert 'value="genre=crime" selected' in client.get(f"/studies/study/results/{page}/?labels=genre=crime").text
    assert 'value="length=1..2" selected' in client.get("/studies/study/results/?labels=length=1..2").text
    refused = client.get("/studies/study/results/?labels=genre=typo")
    assert refused.status_code == 400 and "genre==fantasy, genre=crime" in refused.text


def test_a_label_filters_every_table_that_is_about_summaries(labelled, researcher):
    def download(table):
        return read_csv(
            b"".join(
                signed_in(researcher).get("/studies/study/export/", {"table": table, "labels": ["length=0..5", ""]})
            )
        )

    assert [(row["system"], row["books"]) for row in download("ranking")] == [("a", "6"), ("b", "6")]
    assert (len(download("readings")), len(download("books"))) == (12, 6)
    for name in (*TABLES, "report", "all", "authors_summaries"):
        try:
            export(out := io.BytesIO(), name, "csv", Selection(labelled, labels=["length=0..5"]), None)
        except Refused as refusal:
            assert "cannot be filtered" in str(refusal)
        else:
            assert b"book7" not in out.getvalue()
