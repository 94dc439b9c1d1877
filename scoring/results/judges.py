"""Each judge against people and against other judges, as figures."""

from collections.abc import Iterator
from dataclasses import replace

from django.urls import reverse
from django.utils.translation import gettext_noop, pgettext

from annotation.models import EVERYONE, Rater, Study
from scoring.analysis.calibrations import out_of_date
from scoring.analysis.gaps import Finding, Gap
from scoring.analysis.readings import PEOPLE, Reading
from scoring.analysis.report_cards import Duel, ReportCard, duels, report_cards
from scoring.results import columns
from scoring.results.cards import details_of, findings_of
from scoring.results.charts import Dot, Point, Scatter
from scoring.results.differences import difference_chart
from scoring.results.figure import Card, Column, Figure, Row, Value, label_of, link
from scoring.results.languages import in_language, language_label
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext, with_advice

FINDINGS = {
    Finding.FOUND: gettext_noop("finds it"),
    Finding.SHRUNK: gettext_noop("shrinks it to under half"),
    Finding.REVERSED: gettext_noop("reverses it"),
    Finding.EXAGGERATED: gettext_noop("more than doubles it"),
    Finding.INVENTED: gettext_noop("finds a difference that annotators do not"),
    Finding.UNCLEAR: gettext_noop("not tested: annotators find no clear difference"),
}


def figures(study: Study, readings: list[Reading]) -> list[Figure]:
    """The report cards first. What a study has no use for is left out."""
    cards = report_cards(readings)
    pairs = duels(readings)
    details = [_against_agreed(study, readings), _gaps(study, cards), _duels(study, pairs), _among_people(study, cards)]
    details += _reliabilities(study, cards)
    return [cards_figure(study, cards, pairs), *(replace(figure, is_folded=True) for figure in details if figure.rows)]


def cards_figure(study: Study, cards: list[ReportCard], pairs: list[Duel]) -> Figure:
    found = _("The judge’s differences between systems, in percent of those that annotators find. 100 is ideal.")
    figure = Figure(
        _("Report cards"),
        _(
            "Each card compares a judge with the annotators, on the summaries that both read. A judge with no such "
            "summaries has no card. Do not use the cards to rank judges that read different books."
        ),
        [
            *(_("Judge"), _("Books"), _("Sentences"), columns.kappa(), columns.auc(), columns.percent_flagged()),
            Column(_("By annotators"), 1, _("The percentage of sentences that the annotators marked.")),
            columns.spearman(),
            Column(_("Percent of differences found"), 0, found),
        ],
        _("No summary has been read by two raters yet, so assign some summaries twice or run a judge on them."),
        slug="report-cards",
    )
    ids = dict(study.judges.values_list("name", "pk"))
    stale = out_of_date(study)
    for card in cards:
        if not card.summaries:
            continue
        name = card.judge.name
        page = reverse("judge-detail", args=[study.slug, ids[name]])
        values: list[Value] = [name, card.books, card.overlap.total, card.kappa, card.auc or ""]
        share: Value = "" if card.share_found.value is None else card.share_found
        figure.rows.append(Row([*values, card.flagged, card.people_flagged, card.spearman, share], page))
        findings, details = findings_of(card), details_of(card, pairs)
        figure.cards.append(Card(name, page, findings, details, is_out_of_date=name in stale, has_share=share != ""))
    return figure


def _against_agreed(study: Study, readings: list[Reading]) -> Figure:
    marked = Column(_("In the adjudicated reading"), 1, _("The percentage of sentences that are marked in it."))
    figure = Figure(
        _("Judges against the adjudicated reading"),
        _("An adjudicated reading is one reading made from the annotations of several annotators."),
        [
            *(_("Judge"), _("Books"), _("Sentences"), columns.kappa(), columns.auc()),
            *(columns.percent_flagged(), marked, columns.disagreements()),
        ],
        "",
        slug="judges-against-agreed",
    )
    agreed = [reading for reading in readings if reading.rater.source == Rater.Source.AGREED]
    for card in report_cards(readings, Rater.Source.AGREED):
        if card.summaries:
            count = card.overlap.only_first + card.overlap.only_second
            values: list[Value] = [card.judge.name, card.books, card.overlap.total, card.kappa, card.auc or ""]
            behind = link(study, "results-disagreements", rater=agreed[0].rater.name, judge=card.judge.name)
            figure.rows.append(Row([*values, card.flagged, card.people_flagged, count], behind, count))
    return figure


def _gaps(study: Study, cards: list[ReportCard]) -> Figure:
    chart = difference_chart(study)
    figure = Figure(
        _("Differences between systems, by annotators and by judges"),
        _(
            "Each difference is one system’s score minus another’s, on the texts that both the annotators and the "
            "judge read. The annotators’ difference is adjusted for who read what. A good judge finds about the same "
            "difference. A judge can agree well on sentences and still fail here."
        ),
        [
            _("Judge"),
            _("System"),
            pgettext("the other system", "Minus"),
            _("Books"),
            _("By annotators"),
            _("By the judge"),
            pgettext("what it makes of a difference", "The judge"),
        ],
        "",
        chart=chart,
        slug="gaps",
    )
    for card in cards:
        name = card.judge.name
        for gap in card.gaps:
            values: list[Value] = [
                in_language(name, gap.language),
                gap.ahead,
                gap.behind,
                gap.people.n,
                gap.people,
                gap.judge,
            ]
            behind = link(
                study,
                "results-summaries",
                system=gap.ahead,
                rater=name,
                also_by=EVERYONE,
                also_in=gap.behind,
                labels=language_label(gap.language),
            )
            figure.rows.append(Row([*values, _finding_on(gap)], behind, gap.people.n))
            heading = ngettext(
                "{first} minus {second}, {count:,} book", "{first} minus {second}, {count:,} books", gap.people.n
            ).format(first=gap.ahead, second=gap.behind, count=gap.people.n)
            heading = in_language(heading, gap.language)
            chart.dots += [Dot(heading, label_of(PEOPLE), gap.people, by_people=True), Dot(heading, name, gap.judge)]
    chart.dots = sorted(dict.fromkeys(chart.dots), key=lambda dot: (dot.group, not dot.by_people))
    return figure


def _finding_on(gap: Gap) -> str:
    if gap.is_constant:
        return _("not tested: the annotators’ difference is the same on every book")
    return _(FINDINGS[gap.finding])


def _duels(study: Study, pairs: list[Duel]) -> Figure:
    figure = Figure(
        _("Judge against judge"),
        with_advice(
            _(
                "Which judge agrees better with the annotators, on the sentences that both judges and an annotator "
                "read."
            ),
            _("Click a judge’s name to read the sentences that only one judge found."),
        ),
        [
            *(_("Judge"), pgettext("the other judge", "Against"), _("Books"), _("Sentences")),
            columns.kappa(),
            Column(_("The other’s"), 2, _("The second judge’s kappa with the annotators.")),
            Column(_("Difference"), 2, _("The first kappa minus the second. Above 0, the first judge agrees better.")),
            Column(_("Only it found"), 0, _("Sentences that an annotator and only the first judge marked.")),
            Column(_("Only the other"), 0, _("Sentences that an annotator and only the second judge marked.")),
        ],
        "",
        slug="judge-against-judge",
    )
    for duel in pairs:
        names = duel.first.name, duel.second.name
        values: list[Value] = [*names, duel.difference.n, duel.sentences, duel.first_kappa, duel.second_kappa]
        values += [duel.difference, duel.only_first_found, duel.only_second_found]
        figure.rows.append(Row(values, link(study, "results-judges", judge=names[0], against=names[1], marked="yes")))
    return figure


def _among_people(study: Study, cards: list[ReportCard]) -> Figure:
    figure = Figure(
        _("Judges compared with the agreement between annotators"),
        _("This uses the summaries that the judge and several annotators read."),
        [
            _("Judge"),
            _("Summaries"),
            Column(_("Judge with annotators"), 3, _("The judge’s kappa with an annotator. 0 is chance, 1 is perfect.")),
            Column(_("Annotators with each other"), 3, _("The kappa between two annotators.")),
            Column(_("Difference"), 3, _("The first kappa minus the second. Below 0, the judge agrees less well.")),
        ],
        "",
        slug="judges-among-people",
    )
    for card in cards:
        if found := card.among_people:
            values: list[Value] = [card.judge.name, found.summaries, found.judge, found.people, found.difference]
            behind = link(study, "results-summaries", rater=card.judge.name, **{"with": "several people"})
            figure.rows.append(Row(values, behind, found.summaries))
    return figure


def _reliabilities(study: Study, cards: list[ReportCard]) -> Iterator[Figure]:
    ids = dict(study.judges.values_list("name", "pk"))
    for card in cards:
        name = card.judge.name
        chart = Scatter([], _("The judge’s probability, in percent"), _("Percent that annotators marked"))
        figure = Figure(
            _("{judge}: are its probabilities accurate?").format(judge=name),
            _(
                "Sentences are grouped by the judge’s probability of an error. If the probabilities were accurate, all "
                "dots would lie on the diagonal. If the dots only rise from left to right, the probabilities are still "
                "useful with a threshold or after calibration."
            ),
            [_("Probability"), _("Sentences"), _("Mean probability"), _("Marked by annotators")],
            "",
            chart=chart,
            slug=f"reliability-{ids[name]}",
        )
        for group in card.reliability:
            label = _("{low:.0%} to {high:.0%}").format(low=group.low, high=group.high)
            mean = 100 * group.mean_probability
            size = ngettext("{count:,} sentence", "{count:,} sentences", group.sentences).format(count=group.sentences)
            figure.rows.append(Row([label, group.sentences, mean, group.marked]))
            chart.points.append(Point(f"{label}: {size}", mean, group.marked.value or 0))
        yield figure
