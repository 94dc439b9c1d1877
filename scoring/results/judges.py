"""Each judge against people and against other judges, as figures."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.translation import gettext_noop, pgettext

from annotation.models import EVERYONE, Rater, Study
from scoring.analysis.calibrations import out_of_date
from scoring.analysis.gaps import Finding
from scoring.analysis.readings import PEOPLE, Reading
from scoring.analysis.report_cards import Duel, ReportCard, duels, report_cards
from scoring.results.cards import details_of, findings_of
from scoring.results.charts import Dot, Point, Scatter
from scoring.results.differences import difference_chart
from scoring.results.figure import Card, Column, Figure, Row, Value, label_of, link
from scoring.results.languages import in_language, language_label
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext, with_advice
from scoring.stats.estimate import CONFIDENCE

FINDINGS = {
    Finding.FOUND: gettext_noop("finds it"),
    Finding.SHRUNK: gettext_noop("shrinks it to under half"),
    Finding.REVERSED: gettext_noop("reverses it"),
    Finding.EXAGGERATED: gettext_noop("more than doubles it"),
    Finding.INVENTED: gettext_noop("finds one that people do not"),
    Finding.UNCLEAR: gettext_noop("people find no clear one"),
}
_EMPTY = gettext_noop("This needs summaries that both people and a judge have read. Run or import one under Judge.")


def figures(study: Study, readings: list[Reading]) -> list[Figure]:
    """The report cards first. What a study has no use for is left out."""
    cards = report_cards(readings)
    pairs = duels(readings)
    details = [_against_agreed(study, readings), _gaps(study, cards), _duels(study, pairs), _among_people(study, cards)]
    details += _reliabilities(study, cards)
    return [cards_figure(study, cards, pairs), *(figure for figure in details if figure.rows)]


def cards_figure(study: Study, cards: list[ReportCard], pairs: list[Duel]) -> Figure:
    figure = Figure(
        _("Report cards"),
        _(
            "Each judge against people, on the summaries that both read. A judge that shares none with them has no "
            "card. In brackets are {level:.0%} intervals over books. Judges that read different books cannot be "
            "ranked by these figures."
        ).format(level=CONFIDENCE),
        [
            *(_("Judge"), _("Books"), _("Sentences"), Column(_("Kappa"), 2), Column("AUC", 2)),
            *(_("Percent flagged"), pgettext("percent flagged", "By people"), Column(_("Spearman"), 2)),
            Column(_("Percent of differences found"), 0),
        ],
        _(_EMPTY),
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
        figure.cards.append(Card(name, page, findings_of(card), details_of(card, pairs), is_out_of_date=name in stale))
    return figure


def _against_agreed(study: Study, readings: list[Reading]) -> Figure:
    columns: list[Column | str] = [_("Judge"), _("Books"), _("Sentences"), Column(_("Kappa"), 2), Column("AUC", 2)]
    figure = Figure(
        _("Judges against the agreed reading"),
        _("The same measures, with what reviewers agreed on in place of people’s own marks."),
        [*columns, _("Percent flagged"), _("In the agreed reading"), _("Disagreements")],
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
        _("Differences between systems, by people and by judges"),
        _(
            "One system’s score minus another’s, on the texts that both people and the judge read. People’s is "
            "adjusted for who read what. A judge can agree well on sentences and still fail here."
        ),
        [
            _("Judge"),
            _("System"),
            pgettext("the other system", "Minus"),
            _("Books"),
            pgettext("difference", "By people"),
            _("By the judge"),
            pgettext("what it makes of a difference", "The judge"),
        ],
        _(_EMPTY),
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
            figure.rows.append(Row([*values, _(FINDINGS[gap.finding])], behind, gap.people.n))
            heading = ngettext(
                "{first} minus {second}, {count:,} book", "{first} minus {second}, {count:,} books", gap.people.n
            ).format(first=gap.ahead, second=gap.behind, count=gap.people.n)
            heading = in_language(heading, gap.language)
            chart.dots += [Dot(heading, label_of(PEOPLE), gap.people, by_people=True), Dot(heading, name, gap.judge)]
    chart.dots = sorted(dict.fromkeys(chart.dots), key=lambda dot: (dot.group, not dot.by_people))
    return figure


def _duels(study: Study, pairs: list[Duel]) -> Figure:
    figure = Figure(
        _("Judge against judge"),
        with_advice(
            _(
                "Their kappas with people, on only the sentences that both judges and a person read. The last two "
                "columns count people’s marked sentences that one found and the other missed."
            ),
            _("A judge’s name leads to them."),
        ),
        [
            *(_("Judge"), pgettext("the other judge", "Against"), _("Books"), _("Sentences")),
            *(Column(_("Kappa"), 2), Column(_("The other’s"), 2)),
            *(Column(_("Difference"), 2), _("Only it found"), _("Only the other")),
        ],
        _(_EMPTY),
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
        _("Judges beside the agreement between people"),
        _(
            "On the summaries that the judge and several people read: its kappa with a person, and theirs with each "
            "other."
        ),
        [
            _("Judge"),
            _("Summaries"),
            Column(_("Judge with people"), 3),
            Column(_("People with people"), 3),
            Column(_("Difference"), 3),
        ],
        _(_EMPTY),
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
        chart = Scatter([], _("The judge’s probability, in percent"), _("Percent that people marked"))
        figure = Figure(
            _("Reliability of {judge}").format(judge=name),
            _(
                "Sentences in groups by the judge’s probability. If its probabilities were true, all would lie on the "
                "diagonal. If they only rise along it, a threshold or calibration can still make good use of them."
            ),
            [_("Probability"), _("Sentences"), _("Mean probability"), _("Marked by people")],
            _(_EMPTY),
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
