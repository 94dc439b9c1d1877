"""The study as pages that open from disk, with no server and no script, and its charts as SVG files.

It is always in English. Names and addresses in it come from places in a sorted list, never from users' text or from a
row's id, so the same study gives the same files in any installation.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from scoring.analysis.readings import Reading, group_by
from scoring.judge.calibration import stale_judges
from scoring.report.scope import Scope
from scoring.report.site.figures import SiteFigures
from scoring.report.site.front_page import front_page
from scoring.report.site.marked import marked_summaries
from scoring.report.site.paging import Page, plan_pages
from scoring.report.site.report_page import report_parts
from scoring.report.site.systems import SystemPages, system_addresses
from scoring.report.writing import Block
from scoring.results.footnotes import footnote_of
from scoring.results.pages import PAGES
from scoring.results.scope import USED_ONLY, shown_types
from scoring.results.wording import reword

STYLESHEETS = ("css/site.css", "css/pages.css", "css/offline.css")
# The app's tabs after the ranking, which is the front page.
TITLES = {"errors": "Errors", "reliability": "Reliability"}

File = tuple[str, str]  # its path in the zip, and its text


class Site:
    def __init__(self, scope: Scope, report_body: Sequence[Block]) -> None:
        """Of the whole study's report. Its appendices stay out, as they may name people or quote books."""
        study = scope.study
        self.chart_titles: dict[str, str] = {}  # by path, once `files` has given them
        self._scope = scope
        self._report_body = report_body
        self._study = study
        self._addresses = system_addresses(study)
        self._figures = SiteFigures(scope, self._addresses)
        self._context: dict[str, Any] = {}

    def files(self) -> Iterator[File]:
        """One at a time. Call it inside a `snapshot`, after the summaries have been measured."""
        yield from self._charts()
        for name in STYLESHEETS:
            yield f"site/{name}", Path(str(finders.find(name))).read_text(encoding="utf-8")
        pages = plan_pages(self._study, self._figures.ranked_systems)
        readings = self._scope.all_readings
        self._context = self._shared_context(readings, has_summaries=bool(pages))
        yield from self._results()
        if pages:
            yield from self._summaries(pages, readings)

    def _charts(self) -> Iterator[File]:
        stale = self._scope.analysis.out_of_date
        for page in PAGES:
            for figure in self._figures.work_out(page):
                if svg := figure.as_svg(footnote_of(figure, self._study, stale)):
                    path = f"figures/{figure.slug}.svg"
                    self.chart_titles[path] = figure.title
                    yield path, svg

    def _shared_context(self, readings: list[Reading], *, has_summaries: bool) -> dict[str, Any]:
        study = self._study
        tabs = {"index.html": "Ranking"}
        for tab, title in TITLES.items():
            if self._figures.on_tab(tab):
                tabs[f"{tab}.html"] = title
        if has_summaries:
            tabs["summaries.html"] = reword("Summaries", study.protocol.words)
        tabs["report.html"] = "Report"
        error_types = list(study.error_types.all())
        used = shown_types(study, {USED_ONLY: "yes"}, readings)
        return {
            "is_offline": True,
            "study": study,
            "is_sample": self._scope.is_sample,
            "protocol": study.protocol,
            "shows_penalty": bool(study.protocol.weights),
            "used_types": [one for one in error_types if one.name in used],
            "unused_types": [one.name for one in error_types if one.name not in used],
            "has_people": any(not reading.rater.is_judge for reading in readings),
            "has_judges": any(reading.rater.is_judge for reading in readings),
            "has_failures": any(reading.failed for reading in readings),
            "stylesheets": STYLESHEETS,
            "tabs": tabs,
            "book_query": "",
            "stale_judges": stale_judges(study),
        }

    def _results(self) -> Iterator[File]:
        with self._scope.wording():
            front = front_page(self._scope, self._figures)
        yield self._render("index.html", "index", old_splits=len(self._scope.old_splits), **front)
        for tab, title in TITLES.items():
            if figures := self._figures.on_tab(tab):
                yield self._render(f"{tab}.html", "figures", title=title, figures=figures)
        yield self._render("report.html", "report", parts=report_parts(self._report_body))

    def _summaries(self, pages: list[Page], readings: list[Reading]) -> Iterator[File]:
        study = self._study
        systems = SystemPages(study, readings)
        by_summary = group_by(readings, lambda reading: reading.summary)
        for page, summaries in marked_summaries(study, pages, by_summary):
            systems.collect(summaries)
            books = group_by(summaries, lambda summary: summary.entry.book)
            context = {"page": page, "pages": len(pages), "books": list(books.items())}
            yield self._render(page.address, "texts", **context)
        for name, address in self._addresses.items():
            with self._scope.wording():
                of_the_system = systems.context_of(name)
            yield self._render(address, "system", **of_the_system)
        yield self._render("summaries.html", "summaries", pages=pages, systems=self._addresses)

    def _render(self, address: str, template: str, **context: Any) -> File:
        place = {"address": address, "root": "../" * address.count("/")}
        with self._scope.wording():
            html = render_to_string(f"scoring/site/{template}.html", self._context | place | context)
        return f"site/{address}", html
