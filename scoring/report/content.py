"""What the report says. What the study does not know is left as a blank."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import Q, Sum
from django.utils import translation

from annotation.models import Annotation, Consent, Study, Task, Worker
from annotation.protocols import in_readers_language
from annotation.protocols.base import Words
from annotation.studies.parts import BookChoice
from scoring.analysis.agreement import between_people
from scoring.analysis.precision import precision
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, Reading, count_failed, group, raters_in, system_score
from scoring.analysis.report_cards import ReportCard, report_cards
from scoring.analysis.study_evaluation import evaluate
from scoring.judge.calibration import books_in_words, stale_judges
from scoring.judge.examples import keys_in_test
from scoring.judge.managing import runs_of
from scoring.models import Judge
from scoring.report import coverage, estimates
from scoring.report.writing import Block, Heading, Verbatim
from scoring.results import judges, preferences
from scoring.results.figure import Column, Figure, Row, label_of
from scoring.results.precision import figures as precision_figures
from scoring.results.scope import chosen_books, shown_readings, shown_validations
from scoring.results.systems import on_retrieval
from scoring.results.wording import own_words, reword
from scoring.runs import coverage_runs, judge_runs
from summarization.common.database import in_batches
from summarization.models import Run
from summarization.runs.profiles import temperature_sent
from summarization.text.languages import english_name
from summarization.text.plurals import in_a_sentence, plural, quantity

RATERS_A_TABLE = 3  # more do not fit a page
_CHECKLIST = {
    "D1, instructions": "The full guidelines are in the appendix. {risks}",
    "D2, recruitment and payment": "{recruitment} {payment}",
    "D3, consent": "{consent}",
    "D4, ethics review": "{review}",
    "D5, who the annotators are": "{people}",
}
_QUESTIONS = {
    "risks": "any warning of risks that annotators were given",
    "recruitment": "how annotators were recruited",
    "payment": "what they were paid, and why that is adequate where they live",
    "consent": "whether and how annotators consented to the use of their data",
    "review": "whether an ethics board approved the protocol or found it exempt",
    "people": "the annotators’ demographics, location and language",
}


def blank(what: str) -> str:
    return f"[FILL IN: {what}]"


def report_of(study: Study, books: BookChoice, labels: Sequence[str] = ()) -> list[Block]:
    with own_words(study.protocol.words):
        return _blocks(study, books, labels)


def _blocks(study: Study, books: BookChoice, labels: Sequence[str]) -> list[Block]:
    scope = {"part": books.part, "books": books.typed_keys, "limit": str(books.limit or "")}
    scope["labels"] = "\n".join(labels)
    readings = shown_readings(study, scope)
    evaluations = evaluate(study, readings, **chosen_books(study, scope))
    blocks: list[Block] = [Heading(study.name), Heading("Methods")]
    blocks += [" ".join(_design(study, readings, books, labels)), " ".join(estimates.methods(study, evaluations))]
    blocks += [" ".join(estimates.sampling(study, readings)), " ".join(_people(study, readings, scope))]
    blocks += [
        " ".join(_exclusions(study, readings, scope)),
        *_judges(study, readings),
        " ".join(coverage.methods(study, scope)),
        " ".join(_costs(study, readings)),
    ]
    blocks += [Heading("Results"), *estimates.results(study, evaluations), *coverage.results(study, scope)]
    blocks += [figure for figure in _tables(study, readings, scope) if figure.rows]
    blocks.append(Heading("Responsible NLP checklist: human annotators"))
    blanks = {key: blank(question) for key, question in _QUESTIONS.items()} | dict(_known_answers(study))
    blocks += [f"{item}: {answer.format(**blanks)}" for item, answer in _CHECKLIST.items()]
    return [block for block in [*blocks, *_appendix(study, readings)] if block != ""]


def _known_answers(study: Study) -> Iterator[tuple[str, str]]:
    if study.pay_rate is not None:
        rate = f"The rate was {study.currency}{study.pay_rate} for {study.get_pay_unit_display()}."
        yield "payment", f"{rate} {blank('why that is adequate where annotators live')}"
    if workers := Worker.objects.filter(crowd__study=study).count():
        came = f"By an open link came {quantity(workers, 'worker')}."
        yield "recruitment", f"{came} {blank('where the link was posted, and how any others were recruited')}"
        others = blank("whether the other annotators did") if study.team.exists() else ""
        yield "consent", f"Each worker agreed to a consent text, which is in the appendix. {others}"


def _design(study: Study, readings: list[Reading], books: BookChoice, labels: Sequence[str]) -> Iterator[str]:
    summaries = {reading.summary for reading in readings}
    systems = {reading.system for reading in readings}
    keys = {reading.book for reading in readings}
    protocol = study.protocol
    texts = quantity(len(summaries), in_a_sentence(protocol.words.text))
    sources = quantity(len(keys), in_a_sentence(protocol.words.source))
    method = ", which follows BooookScore" if protocol.is_coherence else ", which extends a method for summaries"
    yield (
        f"We evaluated {texts} of {sources} by {quantity(len(systems), 'system')} with Plothole{method} "
        "(Chang et al., 2024)."
    )
    if language := english_name(study.language):
        yield f"The study was in {language}."
    if not protocol.is_coherence:
        yield f"Raters judged {protocol.judges}, under the protocol “{protocol.name}”."
    if protocol.severities:
        yield f"Each mark had a severity: {' or '.join(protocol.severities)}."
    if books:
        part = f", from its {books.part} part" if books.part else ""
        yield f"This is a selection of the study’s {plural(in_a_sentence(protocol.words.source))}{part}."
    if labels:
        yield f"It is kept to the texts labelled {', '.join(labels)}."
    yield f"Raters marked spans, each with any of {quantity(study.error_types.count(), 'error type')}."
    if study.credit:
        yield study.credit


def _people(study: Study, readings: list[Reading], scope: dict[str, str]) -> Iterator[str]:
    own = [reading for reading in readings if reading.rater.is_person]
    if not own:
        yield "No person’s annotations are included."
        return
    text = in_a_sentence(study.protocol.words.text)
    names = {reading.rater.name for reading in own}
    raters = quantity(len(names), "annotator")
    if study.raters.filter(name__in=names, user=None).exists():  # one imported name can stand for a whole team
        raters = f"{blank('how many people')} annotators, recorded under {quantity(len(names), 'name')},"
    per_summary = Counter(reading.summary for reading in own)
    fewest, most = min(per_summary.values()), max(per_summary.values())
    readers = quantity(most, "reader") if fewest == most else f"{fewest} to {most} readers"
    annotations = quantity(sum(len(reading.marks) for reading in own), "annotation")
    yield f"In all, {raters} made {annotations} on {quantity(len(per_summary), text)}, with {readers} for each."
    if Task.Kind.ANNOTATE in study.pooled_kinds:
        yield f"Work was drawn from a pool, in a seeded random order. {study.get_grouping_display()}."
    elif study.designs.filter(kind=Task.Kind.ANNOTATE).exists():
        yield f"Work was assigned by a seeded plan, in random order. {study.get_grouping_display()}."
    shared, _sentences, alpha, _span_f1 = between_people(own)
    if shared:
        texts = quantity(shared, text)
        yield f"On the {texts} that several read, Krippendorff’s alpha per sentence was {alpha.describe(2)}."
    else:
        yield f"No {text} was read by two people, so agreement between annotators was not measured."
    if verdicts := [verdict for verdict in shown_validations(study, scope) if verdict.group == PEOPLE]:
        upheld = precision(verdicts).describe()
        yield f"Validators gave {quantity(len(verdicts), 'verdict')} on their annotations, and upheld {upheld} percent."


def _exclusions(study: Study, readings: list[Reading], scope: dict[str, str]) -> Iterator[str]:
    tasks = study.tasks.work().filter(**chosen_books(study, scope))
    annotations = study.annotations.filter(task__in=tasks)
    failed = study.raters.filter(qualification="failed")
    outdated = tasks.filter(kind=Task.Kind.COVERAGE, exclusion=Task.Exclusion.OUTDATED)
    left_out = {
        (in_a_sentence(study.protocol.words.source), "taken out of the study"): study.books_left_out.count(),
        ("task", "not submitted"): tasks.unfinished().count(),
        ("task", "excluded by an admin"): tasks.excluded().count(),
        ("task", "that came in late and beyond the design"): tasks.late_and_extra().count(),
        ("coverage check", "of key events that were edited afterwards"): outdated.count(),
        ("annotator", "who did not pass the practice"): failed.exclude(tasks__in=tasks.in_results()).count(),
        ("task", "handed back"): tasks.exclude(return_reason="").count(),
        ("annotation", "changed after going out for validation"): annotations.filter(standing="replaced").count(),
        ("sentence", "on which a judge gave no verdict"): count_failed(readings),
        ("judge", "hidden from the results"): study.judges.filter(is_hidden=True).count(),
        ("practice task", "for training"): study.tasks.filter(purpose=Task.Purpose.PRACTICE).count(),
        ("decoy", "in validation"): annotations.filter(standing=Annotation.Standing.DECOY).count(),
    }
    found = [f"{quantity(count, noun)} {why}" for (noun, why), count in left_out.items() if count]
    yield f"Left out are: {'; '.join(found)}." if found else "The study records no exclusions."
    if reasons := sorted(set(tasks.done().exclude(exclusion_reason="").values_list("exclusion_reason", flat=True))):
        yield f"The admin’s reasons were: {'; '.join(f'“{reason}”' for reason in reasons)}."


def _judges(study: Study, readings: list[Reading]) -> Iterator[str]:
    by_name = {card.judge.name: card for card in report_cards(readings) if card.summaries}
    stale = stale_judges(study)
    for rater in study.judges.filter(name__in={reading.rater.name for reading in readings}):
        grader = getattr(rater, "grader", None)
        if judge := Judge.objects.filter(rater=rater).first():
            temperature = _temperature_of(judge)
            effort = f", reasoning effort {judge.effort}" if judge.effort else ""
            origin = (
                f"is {judge.model} in {judge.mode} mode (temperature {temperature}{effort}; prompt in the appendix)"
            )
        elif grader and grader.calibration:
            books = books_in_words(len(grader.calibration["folds"]), (grader.fitted_to or {}).get("part", ""))
            books = reword(books, study.protocol.words)
            origin = f"is {grader.source}, calibrated to people’s labels on {books} by cross-fitting"
        elif grader and grader.source:
            origin = f"takes the probabilities of {grader.source}"
        else:
            origin = f"was imported: {blank('its model and prompt')}"
        sentences = [f"The judge {rater} {origin}."]
        if judge and (seen := keys_in_test(study, judge.example_books.all())):
            sources = quantity(len(seen), in_a_sentence(study.protocol.words.source))
            sentences.append(f"Its prompt has examples from {sources} of the test part, which it did not judge.")
        if rater in stale:
            sentences += [stale[rater], blank("calibrate it again, or hide it")]
        if grader and grader.threshold:
            sentences.append(f"It flags a sentence from a probability of {grader.threshold}.")
        sentences += _on_sources(study, rater.name, readings)
        if card := by_name.get(rater.name):
            sentences += _against_people(card, study.protocol.words)
        else:
            sentences.append("It was not tested against people.")
        yield " ".join(sentences)


def _temperature_of(judge: Judge) -> str:
    sent = temperature_sent(runs_of(judge.rater))
    if judge.temperature is None or sent == 0:
        return "the provider’s default"
    if sent < 1:
        return f"{judge.temperature} where the server took it, and otherwise the provider’s default"
    return str(judge.temperature)


def _on_sources(study: Study, judge: str, readings: list[Reading]) -> list[str]:
    own = [reading for reading in readings if reading.rater.name == judge]
    if not any(reading.source_shown for reading in own):
        return []
    given = study.annotations.in_results().filter(task__rater__name=judge).values_list("evidence", flat=True)
    found = [passage["start"] is not None for passages in given for passage in passages]
    checked = (
        f"Over the whole study, {sum(found):,} of the {quantity(len(found), 'quote')} that it gave were in the source."
    )
    return [*(on_retrieval(own) or ["It saw each source whole."]), checked]


def _against_people(card: ReportCard, words: Words) -> Iterator[str]:
    yield (
        f"On the {quantity(card.summaries, in_a_sentence(words.text))} that people read too, it flagged "
        f"{card.flagged:.1f}% of the sentences and people {card.people_flagged:.1f}%. Their kappa per sentence was "
        f"{card.kappa.describe(2)}, and Spearman’s rho between their scores {card.spearman.describe(2)}."
    )
    if card.share_found.value is not None:
        yield f"Its differences between systems were {card.share_found.describe(0)} percent of people’s clear ones."
    if len(card.tested_gaps) > 1:
        found = len(card.tested_gaps) - len(card.wrong_gaps)
        yield f"It agreed with people on {found} of {len(card.tested_gaps)} clear differences between systems."
    for gap in (card.wrong_gaps or card.tested_gaps)[:1]:
        yield (
            f"On the {quantity(gap.people.n, in_a_sentence(words.source))} that both read, people put {gap.ahead} "
            f"{gap.people.describe()} points above {gap.behind}, and the judge {gap.judge.describe()}."
        )


def _costs(study: Study, readings: list[Reading]) -> Iterator[str]:
    by_people = study.tasks.by_people()
    if seconds := by_people.aggregate(total=Sum("active_seconds"))["total"]:
        yield f"People’s recorded active time in the whole study was {seconds / 3600:,.1f} hours."
    if by_people.in_results().filter(active_seconds=0).exists():
        yield f"Work with no recorded time took {blank('hours')}."
    systems = study.systems.filter(name__in={reading.system for reading in readings})
    summarizing = Q(job__in=Run.WRITING_JOBS, system__in=systems)
    writing = "Summarizing" if study.protocol.words.text == "Summary" else "Writing the texts"
    stages = [  # with whether each had a cost even if Plothole did not run it
        (writing, summarizing, True),
        ("Judging", Q(pk__in=judge_runs(study)), study.judges.exists()),
        ("Measuring coverage", Q(pk__in=coverage_runs(study)), False),
    ]
    for name, runs, had_a_cost in stages:
        found = list(Run.objects.filter(runs).distinct())
        if found and all(run.endpoint["input_price"] is not None for run in found):
            yield f"{name} in Plothole cost up to US$ {sum(run.spent for run in found):,.2f}."
        elif found or had_a_cost:
            yield f"{name} cost {blank('amount')}."


def _tables(study: Study, readings: list[Reading], scope: dict[str, str]) -> list[Figure]:
    cards = judges.figures(study, readings)[0]
    groups = group(readings)
    tables = []
    for raters in in_batches(raters_in(groups), RATERS_A_TABLE):
        own = {key: found for key, found in groups.items() if key[1] in raters}
        tables += [_plain_means(own, raters), _counts(own, raters, study.protocol.words)]
    return [
        *tables,
        replace(
            cards, title="Judges against people", reading=reword("With 95% intervals over books.", study.protocol.words)
        ),
        precision_figures(study, scope)[0],
        preferences.figures(study, scope)[1],
    ]


def _plain_means(groups: Groups, raters: list[RaterKey]) -> Figure:
    columns: list[Column | str] = ["System", *(label_of(rater) for rater in raters)]
    reading = (
        "The percentage of sentences with no mark, regardless of reader, language and severity, with 95% intervals."
    )
    figure = Figure("Plain means", reading, columns, "", slug="plain-means")
    for system in dict.fromkeys(system for system, _ in groups):
        figure.rows.append(Row([system, *(system_score(groups.get((system, rater), [])) for rater in raters)]))
    return figure


def _counts(groups: Groups, raters: list[RaterKey], words: Words) -> Figure:
    columns: list[Column | str] = ["System", *(label_of(rater) for rater in raters)]
    figure = Figure(
        reword("Summaries read", words), "How many each plain mean is over.", columns, "", slug="summaries-read"
    )
    for system in dict.fromkeys(system for system, _ in groups):
        read = (len({reading.summary for reading in groups.get((system, rater), [])}) for rater in raters)
        figure.rows.append(Row([system, *(count or "" for count in read)]))
    return figure


def _appendix(study: Study, readings: list[Reading]) -> Iterator[Block]:
    yield Heading("Appendix: guidelines and error types")
    if study.raters.filter(source=PEOPLE.source, user=None).exists():
        yield f"These are the study’s own. Imported annotators worked from {blank('their instructions')}."
    if study.version > 1:
        yield f"This is the last of {study.version} versions. The exports hold them all, and that of each task."
    english = _instructions(study, "en")
    yield from english
    if study.language and (translated := _instructions(study, study.language)) != english:
        yield Heading(f"Appendix: the same in {english_name(study.language)}")
        yield f"Each annotator read the version in their interface’s language: {blank('which they used')}."
        yield from translated
    for consent in Consent.objects.filter(crowd__study=study, workers__isnull=False).distinct().order_by("version"):
        yield Heading(f"Appendix: consent text, version {consent.version}")
        yield Verbatim(consent.text)
    for judge in Judge.objects.filter(rater__study=study, rater__name__in={reading.rater.name for reading in readings}):
        yield Heading(f"Appendix: the prompt of {judge}")
        yield Verbatim(judge.template)


def _instructions(study: Study, language: str) -> list[Block]:
    with translation.override(language):
        blocks: list[Block] = [Verbatim(in_readers_language(study.guidelines))]
        conditions = " ".join(map(in_readers_language, study.protocol.conditions))
        blocks.append(f"{in_readers_language(study.protocol.words.conditions)}: {conditions}")
        for error_type in study.error_types.all():
            definition = in_readers_language(error_type.definition) or blank("its definition")
            blocks.append(f"{in_readers_language(error_type.name).capitalize()}: {definition}")
    return blocks
