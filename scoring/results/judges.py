"""Each judge's report card, in words and as figures."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext, pgettext

from annotation.models import EVERYONE, Rater, Study
from scoring.analysis.readings import PEOPLE, RaterKey, Reading
from scoring.analysis.report_cards import Duel, Finding, Gap, Grade, ReportCard, duels, report_cards
from scoring.results.charts import Dot, Point, Scatter
from scoring.results.differences import difference_chart
from scoring.results.figure import Answer, Card, Column, Figure, Row, Value, label_of, link
from scoring.results.languages import in_language, language_label
from scoring.stats.estimate import CONFIDENCE, FEWEST_BOOKS

GRADES = {  # in the order in which cards come
    Grade.TRACKS: (gettext_noop("Follows people, on sentences and on systems"), "good"),
    Grade.UNTESTED: (gettext_noop("Follows people on sentences; untested on systems"), ""),
    Grade.MISLEADING: (gettext_noop("Misleads about systems"), "bad"),
    Grade.USELESS: (gettext_noop("Useless: no better than chance"), "bad"),
    Grade.UNKNOWN: (gettext_noop("Too little data to tell"), ""),
}
FINDINGS = {
    Finding.FOUND: gettext_noop("finds it"),
    Finding.SHRUNK: gettext_noop("shrinks it to under half"),
    Finding.REVERSED: gettext_noop("reverses it"),
    Finding.EXAGGERATED: gettext_noop("more than doubles it"),
    Finding.INVENTED: gettext_noop("finds one that people do not"),
    Finding.UNCLEAR: gettext_noop("people find no clear one"),
}
_GAP_SENTENCES = {
    Finding.FOUND: gettext_noop("People put {ahead} {people} points above {behind}; the judge finds it: {judge}."),
    Finding.SHRUNK: gettext_noop(
        "People put {ahead} {people} points above {behind}; the judge shrinks it to under half: {judge}."
    ),
    Finding.REVERSED: gettext_noop(
        "People put {ahead} {people} points above {behind}; the judge reverses it: {judge}."
    ),
    Finding.EXAGGERATED: gettext_noop(
        "People put {ahead} {people} points above {behind}; the judge more than doubles it: {judge}."
    ),
    Finding.INVENTED: gettext_noop(
        "People put {ahead} {people} points above {behind}; the judge finds one that people do not: {judge}."
    ),
}
STRONG = 0.6
GAPS_IN_WORDS = 2
_EMPTY = gettext_noop("This needs summaries that both people and a judge have read. Run or import one under Judge.")


def figures(study: Study, readings: list[Reading]) -> list[Figure]:
    """The report cards first. What a study has no use for is left out."""
    cards = sorted(report_cards(readings), key=lambda card: list(GRADES).index(card.grade))
    pairs = duels(readings)
    details = [_against_agreed(study, readings), _gaps(study, cards), _duels(study, pairs), _among_people(study, cards)]
    details += _reliabilities(study, cards)
    return [_cards(study, cards, pairs), *(figure for figure in details if figure.rows)]


def _cards(study: Study, cards: list[ReportCard], pairs: list[Duel]) -> Figure:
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
        ],
        _(_EMPTY),
        slug="report-cards",
    )
    ids = dict(study.judges.values_list("name", "pk"))
    for card in cards:
        if not card.summaries:
            continue
        name = card.judge.name
        page = reverse("judge-detail", args=[study.slug, ids[name]])
        values: list[Value] = [name, card.books, card.overlap.total, card.kappa, card.auc or ""]
        figure.rows.append(Row([*values, card.flagged, card.people_flagged, card.spearman], page))
        headline, tone = GRADES[card.grade]
        figure.cards.append(Card(name, page, _(headline), tone, list(_answers(card, pairs))))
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


def _answers(card: ReportCard, pairs: list[Duel]) -> Iterator[Answer]:
    yield _same_sentences(card)
    yield _as_many(card)
    yield _same_order(card)
    yield _same_gaps(card)
    if card.among_people:
        yield _as_close(card)
    if against := [_duel_in_words(card.judge, duel) for duel in pairs if card.judge in (duel.first, duel.second)]:
        yield Answer(_("Against other judges, on the sentences that both read"), " ".join(against))


def _same_sentences(card: ReportCard) -> Answer:
    if card.grade == Grade.UNKNOWN:
        word = _("It takes {books} books, and some marks, to tell.").format(books=FEWEST_BOOKS)
    elif card.grade == Grade.USELESS:
        word = _("No.")
    else:
        word = _("Mostly.") if (card.kappa.value or 0) >= STRONG else _("In part.")
    kappa = card.kappa.describe(2)
    if card.auc:
        text = _("Kappa {kappa}, AUC {auc}, on {books:,} of the books.")
        figures = text.format(kappa=kappa, auc=card.auc.describe(2), books=card.books)
    else:
        figures = _("Kappa {kappa}, on {books:,} of the books.").format(kappa=kappa, books=card.books)
    return Answer(_("Does it mark the same sentences?"), f"{word} {figures}", card.grade == Grade.USELESS)


def _as_many(card: ReportCard) -> Answer:
    word = pgettext("as many as people?", "About.")
    if card.excess.low is None:
        word = _("Too few books to tell.")
    elif card.excess.low > 0:
        word = pgettext("as many as people?", "More.")
    elif card.excess.is_clear_of_zero:
        word = pgettext("as many as people?", "Fewer.")
    text = _("It flags {flagged:.1f}% and people {by_people:.1f}%: a difference of {difference}.")
    shares = text.format(flagged=card.flagged, by_people=card.people_flagged, difference=card.excess.describe())
    return Answer(_("As many as people?"), f"{word} {shares}")


def _same_order(card: ReportCard) -> Answer:
    rho = card.spearman
    word = _("Not clearly.")
    if rho.value is None:
        word = _("It cannot be told: there are too few, or their scores are all alike.")
    elif rho.is_clear_of_zero and rho.value > 0:
        word = _("Mostly.") if rho.value >= STRONG else _("In part.")
    figures = [] if rho.value is None else [_("Spearman’s rho {rho}.").format(rho=rho.describe(2))]
    return Answer(_("Does it order summaries as they do?"), " ".join([word, *figures]))


def _same_gaps(card: ReportCard) -> Answer:
    question = _("Does it find the same differences between systems?")
    tested, wrong = card.tested_gaps, card.wrong_gaps
    if not card.gaps:
        return Answer(question, _("Untested: that takes two systems that people and the judge have both read."))
    if not tested:
        return Answer(question, _("Untested: people find no clear difference on these books."))
    word = _("No.") if card.misses_gaps else _("Yes.")
    if not card.misses_gaps and not any(gap.judge.is_clear_of_zero for gap in tested):
        word = _("It cannot be told yet.")
    if len(tested) > 1:
        tally = _("It gets {right} of {total} right.").format(right=len(tested) - len(wrong), total=len(tested))
        word += f" {tally}"
    examples = " ".join(map(_gap_in_words, (wrong or tested)[:GAPS_IN_WORDS]))
    return Answer(question, f"{word} {examples}", card.misses_gaps)


def _gap_in_words(gap: Gap) -> str:
    if gap.finding == Finding.FOUND and not gap.judge.is_clear_of_zero:
        text = _(
            "People put {ahead} {people} points above {behind}; the judge finds it, though not clear of zero: {judge}."
        )
    else:
        text = _(_GAP_SENTENCES[gap.finding])
    return text.format(
        ahead=gap.ahead,
        behind=in_language(gap.behind, gap.language),
        people=gap.people.describe(),
        judge=gap.judge.describe(),
    )


def _as_close(card: ReportCard) -> Answer:
    assert card.among_people
    summaries, people, judge, difference = card.among_people
    is_further = card.grade == Grade.USELESS or (difference.high is not None and difference.high < 0)
    if is_further:
        word = _("No.")
    elif difference.low is None:
        word = _("Too little data to tell.")
    else:
        word = _("Closer.") if difference.low > 0 else _("About as close.")
    figures = _(
        "Its kappa with a person is {judge} and theirs with each other {people}, on the summaries that several read "
        "({summaries:,}): a difference of {difference}."
    ).format(judge=judge.describe(2), people=people.describe(2), summaries=summaries, difference=difference.describe(2))
    return Answer(_("Is it as close to people as they are to each other?"), f"{word} {figures}", is_further)


def _duel_in_words(judge: RaterKey, duel: Duel) -> str:
    is_first = judge == duel.first
    other = duel.second.name if is_first else duel.first.name
    if not duel.difference.is_clear_of_zero:
        return _("Not told apart from {other}.").format(other=other)
    text = (
        _("Ahead of {other} by {difference} in kappa.") if is_first else _("Behind {other} by {difference} in kappa.")
    )
    return text.format(other=other, difference=duel.difference.describe(2))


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
        _(
            "Their kappas with people, on only the sentences that both judges and a person read. The last two columns "
            "count people’s marked sentences that one found and the other missed; a judge’s name leads to them."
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
