"""A figure: a table, its chart and a sentence on how to read them, on a page or as a file."""

import csv
import io
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from annotation.models import AGREED, Rater, Study
from scoring.analysis.readings import PEOPLE, RaterKey
from scoring.results.charts import Dot, DotChart, Scatter
from scoring.results.series_charts import LineChart, TradeoffChart
from scoring.results.wording import gettext as _
from scoring.stats.estimate import CONFIDENCE, DIGITS, Estimate
from summarization.text.cells import guard

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Value = str | int | float | Estimate | None


class PValue(float):
    """It is never shown as 0."""


class Column(NamedTuple):
    label: str
    digits: int = 1
    meaning: str = ""  # one line, shown with the table
    link: str = ""  # to what is behind it


class Row(NamedTuple):
    values: list[Value]
    link: str = ""  # to what is behind it
    listed: int | None = None  # how many entries that list has, which is one of the values


class Shown(NamedTuple):
    text: str
    interval: str = ""
    is_number: bool = True
    link: str = ""


class Answer(NamedTuple):
    question: str
    text: str


class JudgeFinding(NamedTuple):
    claim: str
    support: str
    is_bad: bool = False  # so the Overview points it out


class Card(NamedTuple):
    """A row of a figure, in words."""

    title: str
    link: str
    findings: list[JudgeFinding]
    answers: list[Answer]
    is_out_of_date: bool = False
    has_share: bool = False  # a finding gives the percentage of the annotators' differences that the judge finds


class Findings(NamedTuple):
    """Claims in sentences, and the cautions that weaken them."""

    heading: str
    claims: list[str]
    cautions: list[str]
    rater: str = ""  # whose own ranking is a click away


@dataclass
class Figure:
    title: str
    reading: str
    columns: list[Column | str]
    empty: str  # of a section's first figure: what to do when the section has nothing to show
    rows: list[Row] = field(default_factory=list)
    chart: DotChart | Scatter | TradeoffChart | LineChart | None = None
    warning: str = ""
    cards: list[Card] = field(default_factory=list, kw_only=True)
    basis: str = field(default="", kw_only=True)  # this and the next two are a ranking's
    key: str = field(default="", kw_only=True)  # how to read its chart; `reading` begins with it
    findings: list[Findings] = field(default_factory=list, kw_only=True)
    slug: str = field(kw_only=True)  # stands in its addresses
    caveat: str = field(default="", kw_only=True)  # it is in `reading`, and goes with every download too
    is_folded: bool = field(default=False, kw_only=True)  # a detail, which the page shows on request
    drawn: str = field(default="", init=False)  # its chart, where that is kept: thousands of dots are slow to draw

    def plot(self, dot: Dot) -> None:
        assert isinstance(self.chart, DotChart)
        self.chart.dots.append(dot)

    @property
    def heads(self) -> list[Shown]:
        return [self._head(place) for place in self._filled_places()]

    @property
    def body(self) -> list[tuple[list[Shown], str]]:
        columns, places = self._columns, self._filled_places()
        return [([_show(row.values[place], columns[place].digits) for place in places], row.link) for row in self.rows]

    @property
    def meanings(self) -> list[tuple[str, str]]:
        """What the table shows that needs explaining, each with its explanation."""
        columns = [self._columns[place] for place in self._filled_places()]
        meanings = [(column.label, column.meaning) for column in columns if column.meaning]
        estimates = [value for row in self.rows for value in row.values if isinstance(value, Estimate)]
        if any(map(shows_interval, estimates)):
            text = _(
                "The {level:.0%} confidence interval: the true value probably lies in it. Narrower is more certain."
            )
            meanings.append((_("Numbers in brackets"), text.format(level=CONFIDENCE)))
            if any(map(has_no_width, estimates)):
                text = _("The data vary too little between books to give an interval. The value is still uncertain.")
                meanings.append((_("Numbers without brackets"), text))
        elif estimates:
            text = _("There is too little data for a confidence interval, or all values are the same.")
            meanings.append((_("No intervals"), text))
        return meanings

    @property
    def svg(self) -> str:
        return self.drawn or self.as_svg()

    def as_svg(self, credit: str = "") -> SafeString:
        drawn = self.chart.render(self.title, credit) if self.chart else None
        return mark_safe(_NOT_IN_XML.sub("", drawn or ""))  # the template has escaped it

    def as_csv(self, credit: str = "") -> str:
        """Unrounded, with each interval in two columns of its own."""
        wide = [any(isinstance(row.values[i], Estimate) for row in self.rows) for i in range(len(self.columns))]
        heads: list[Value] = []
        for column, has_interval in zip(self._columns, wide, strict=True):
            heads += [column.label, *([f"{column.label} low", f"{column.label} high"] if has_interval else [])]
        table = [heads + ["Credit"] * bool(credit)]
        for row in self.rows:
            cells: list[Value] = []
            for value, has_interval in zip(row.values, wide, strict=True):
                cells += value[:3] if isinstance(value, Estimate) else [value, *[None, None] * has_interval]
            table.append(cells + [credit] * bool(credit))
        out = io.StringIO()
        csv.writer(out).writerows(map(guard, cells) for cells in table)
        return "\ufeff" + out.getvalue()

    def as_latex(self, credit: str = "") -> str:
        def line(cells: list[Shown]) -> str:
            return " & ".join(escape_latex(f"{cell.text} {cell.interval}") for cell in cells) + r" \\"

        heads, *body = self.for_print()

        return "\n".join(
            [
                r"% Needs \usepackage{booktabs}",
                r"\begin{table}[htbp]",
                r"\centering",
                rf"\begin{{tabular}}{{{''.join('r' if head.is_number else 'l' for head in heads)}}}",
                r"\toprule",
                line(heads),
                r"\midrule",
                *(line(cells) for cells in body),
                r"\bottomrule",
                r"\end{tabular}",
                rf"\caption{{{escape_latex(f'{self.title}. {self.basis} {credit}')}}}",
                "\\end{table}\n",
            ]
        )

    def as_markdown(self) -> str:
        heads, *body = self.for_print()
        lines = [[escape_markdown(f"{cell.text} {cell.interval}") for cell in cells] for cells in (heads, *body)]
        lines.insert(1, ["--:" if head.is_number else "---" for head in heads])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def for_print(self) -> list[list[Shown]]:
        """The head and the rows, without empty columns or the page's remarks on missing data."""
        body = [
            [_printed(value, column.digits) for value, column in zip(row.values, self._columns, strict=True)]
            for row in self.rows
        ]
        kept = [place for place in range(len(self.columns)) if any(cells[place].text for cells in body)]
        heads = [self._head(place) for place in kept]
        return [heads, *([cells[place] for place in kept] for cells in body)]

    def _head(self, place: int) -> Shown:
        is_number = any(not isinstance(row.values[place], str) for row in self.rows)
        column = self._columns[place]
        return Shown(column.label, is_number=is_number, link=column.link)

    def _filled_places(self) -> list[int]:
        """A page leaves out the columns that the study has nothing for."""
        return [place for place in range(len(self.columns)) if any(row.values[place] != "" for row in self.rows)]

    @property
    def _columns(self) -> list[Column]:
        return [Column(column) if isinstance(column, str) else column for column in self.columns]


def has_no_width(estimate: Estimate) -> bool:
    """Every resample gave the same value. Such an interval would look like certainty, so it is not shown."""
    return estimate.low is not None and round(estimate.width, DIGITS) == 0


def shows_interval(estimate: Estimate) -> bool:
    return estimate.low is not None and not has_no_width(estimate)


def _printed(value: Value, digits: int) -> Shown:
    if value is None or (isinstance(value, Estimate) and value.value is None):
        return Shown("")
    return _show(value, digits)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_<>|#&!~]|\](?=[(\[:])", r"\\\g<0>", " ".join(text.split()))


def _show(value: Value, digits: int) -> Shown:
    if isinstance(value, Estimate):
        interval = f"[{value.low:z.{digits}f}, {value.high:z.{digits}f}]" if shows_interval(value) else ""
        return Shown(_("too little data") if value.value is None else f"{value.value:z.{digits}f}", interval)
    if isinstance(value, str):
        return Shown(value, is_number=False)
    if isinstance(value, PValue) and value < 0.001:
        return Shown("< 0.001")
    if value is None:
        return Shown(_("undefined"))
    return Shown(f"{value:,}" if isinstance(value, int) else f"{value:z.{digits}f}")


def escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(_NOT_IN_XML.sub("", text).split()))


def link(study: Study, page: str, **filters: str | list[str]) -> str:
    """The address of the list that stands behind a figure."""
    return reverse(page, args=[study.slug], query={name: value for name, value in filters.items() if value})


def label_of(rater: RaterKey) -> str:
    if rater == PEOPLE:
        return _("Annotators")
    if rater == (Rater.Source.AGREED, AGREED):
        return _("Adjudicated reading")
    return rater.name
