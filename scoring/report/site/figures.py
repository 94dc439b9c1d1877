"""The results pages' figures, fit for a reader who has only the zip."""

import re
from collections import Counter
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

from scoring.report.scope import Scope
from scoring.results.figure import Figure, Row
from scoring.results.pages import PAGES
from scoring.results.scope import USED_ONLY
from scoring.results.tabs import SECTIONS
from scoring.results.wording import published


class SiteFigures:
    """Each is worked out once. Those without data are left out, and links into the app are taken off."""

    def __init__(self, scope: Scope, system_addresses: dict[str, str]) -> None:
        self.by_page: dict[str, list[Figure]] = {}
        self._scope = scope
        self._system_addresses = system_addresses
        self._slugs: Counter[str] = Counter()

    def work_out(self, page: str) -> list[Figure]:
        # Not through the pages' cache, whose figures hold advice about the app.
        with published(), self._scope.wording():
            figures = PAGES[page](self._scope.study, {USED_ONLY: "yes"})
        self.by_page[page] = [self._offline(figure) for figure in figures if figure.rows]
        return self.by_page[page]

    def on_tab(self, tab: str) -> list[Figure]:
        return [figure for page in SECTIONS[tab] for figure in self.by_page[page]]

    def find(self, page: str, *slugs: str) -> list[Figure]:
        return [figure for figure in self.by_page[page] if figure.slug in slugs]

    @property
    def rankings(self) -> list[Figure]:
        return [figure for figure in self.by_page["systems"] if figure.basis]

    @property
    def ranked_systems(self) -> list[str]:
        """The best first, and last those that nobody has read."""
        ranked = [str(row.values[0]) for figure in self.rankings for row in figure.rows]
        return list(dict.fromkeys([*ranked, *self._system_addresses]))

    def _offline(self, figure: Figure) -> Figure:
        rows = [row._replace(link=self._link_of(row)) for row in figure.rows]
        cards = [card._replace(link="") for card in figure.cards]
        return replace(figure, rows=rows, cards=cards, slug=self._file_name(figure.slug))

    def _link_of(self, row: Row) -> str:
        """A row that is headed by a system leads to that system's page."""
        heading = str(row.values[0])
        filters = parse_qs(urlsplit(row.link).query)
        if filters.get("system") != [heading]:
            return ""
        return self._system_addresses.get(heading, "")

    def _file_name(self, slug: str) -> str:
        """A slug may end in a judge's id, which is another in each installation. Such figures are counted instead."""
        name = "-".join(re.findall("[a-z]+", slug))
        self._slugs[name] += 1
        if self._slugs[name] == 1:
            return name
        return f"{name}-{self._slugs[name]}"
