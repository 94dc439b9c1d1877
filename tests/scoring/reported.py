"""A study's report, as text."""

import io
import re

from annotation.studies.parts import BookChoice
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection


def report(study, labels=(), kind="md", **books):
    study.refresh_from_db()
    out = io.BytesIO()
    export(out, "report", kind, Selection(study, books=BookChoice(**books), labels=labels), None)
    return out.getvalue().decode()


def report_without_references(study):
    """The paper's title speaks of books, whatever the protocol."""
    return re.sub(r"## References.*?(?=## )", "", report(study), flags=re.DOTALL)


def table_in(text, title):
    """Its rows, each by the columns' heads."""
    lines = re.search(rf"\*\*Table \d+: {re.escape(title)}\.\*\*.*\n\n((?:\|.*\n)+)", text)[1].splitlines()
    heads, _rule, *rows = ([cell.strip() for cell in line[1:-1].split(" | ")] for line in lines)
    return [dict(zip(heads, row, strict=True)) for row in rows]
