"""What was evaluated, and how its books were chosen."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from annotation.assignment.sample import books_passed_over
from annotation.models import SampleDraw
from annotation.studies.parts import books_by_part, part_of
from scoring.report.history import Kind
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from scoring.results.figure import Figure, Row
from scoring.results.languages import language_name
from summarization.methods import all_methods
from summarization.text.plurals import quantity

PART_NAMES = {"dev": "development", "test": "test"}


def data(scope: Scope) -> Iterator[str]:
    if not scope.evaluated:
        yield f"No work on these {scope.texts} counts yet, so there are no results."
        return
    texts = scope.count_texts(len(scope.evaluated))
    sources = scope.count_sources(len(scope.books))
    yield f"We evaluated {texts} of {sources}, written by {quantity(len(scope.systems), 'system')}."
    languages = {reading.language for reading in scope.readings}
    if languages and all(languages):
        yield f"The {scope.texts} are in {listed(sorted(map(language_name, languages)))}."
    yield f"The study’s protocol asks {scope.protocol.judges}."
    if scope.protocol.is_coherence:
        yield f"We used Plothole {version('plothole')}, which follows BooookScore (Chang et al., 2024)."
    else:
        yield (
            f"We used Plothole {version('plothole')} with the protocol “{scope.protocol.name}”, which adapts the "
            "method of Chang et al. (2024)."
        )
    if scope.study.credit:
        yield scope.study.credit


def systems(scope: Scope) -> Iterator[str]:
    undescribed = scope.study.systems.filter(name__in=scope.systems, model="").values_list("name", flat=True)
    if names := sorted(undescribed):
        yield f"The models that wrote {scope.texts_of(names)} were {blank('which')}."
    for fact in scope.facts(Kind.REVISION):
        if fact.system in scope.systems:
            yield (
                f"The system {fact.system} revised the {scope.texts} of {fact.subject}, by looking up the questions of "
                f"the judge {fact.text} in the {scope.source}."
            )


def systems_table(scope: Scope) -> Figure:
    """Of those of which anything is known."""
    figure = Figure("Systems", "", ["System", "Method", "Model"], "", slug="systems")
    methods = all_methods()
    for system in sorted(scope.study.systems.filter(name__in=scope.systems), key=lambda system: system.name):
        if system.method or system.model:
            method = methods[system.method].LABEL if system.method in methods else system.method
            figure.rows.append(Row([system.name, method, system.model]))
    return figure


def selection(scope: Scope) -> Iterator[str]:
    yield from _split(scope)
    choice = scope.book_choice
    if choice.keys:
        yield f"This report is limited to {scope.sources} that we chose by name."
    if choice.limit:
        yield f"This report is limited to at most {scope.count_sources(choice.limit)}, chosen at random."
    if scope.labels:
        yield f"This report is limited to the {scope.texts} labelled {', '.join(scope.labels)}."
    yield from _sample(scope)


def _split(scope: Scope) -> Iterator[str]:
    study = scope.study
    if study.split is None:
        return
    parts = books_by_part(study)
    yield (
        f"We split the study’s {scope.sources} at random (seed {study.split['seed']}) into a development part of "
        f"{len(parts['dev']):,} and a test part of {len(parts['test']):,}."
    )
    covered = Counter(part_of(study, book) for book in scope.books)
    if len(covered) > 1:
        yield f"The results pool both parts ({covered['dev']:,} and {covered['test']:,} {scope.sources})."
    elif covered:
        [part] = covered
        yield f"The results are for the {PART_NAMES[part]} part only."


def _sample(scope: Scope) -> Iterator[str]:
    study = scope.study
    draws = list(study.sample_draws.all())
    if discarded := scope.total(Kind.DISCARDED_SAMPLES):
        yield f"We drew and then discarded {quantity(discarded, 'random sample')} of {scope.sources}."
    if not draws:
        return
    earlier_size = 0
    for number, draw in enumerate(draws, start=1):
        size = len(_books_in(draw)) + _left_out_of(scope, draw, number)
        share = f"{size:,} of {scope.count_sources(draw.population)}"
        names = sorted(draw.systems.filter(studies=study).values_list("name", flat=True))
        for_systems = f", for {listed(names)}" if names else ""
        if number == 1:
            yield f"For annotation, we drew a random sample of {share} (seed {draw.seed}){for_systems}."
        else:
            change = "enlarged" if size > earlier_size else "changed"
            yield f"On {draw.drawn_at:%Y-%m-%d} we {change} it to {share}, in the same random order{for_systems}."
        earlier_size = size
    if books_passed_over(study):
        yield f"Other {scope.sources} joined the study later, and the sample does not represent them."
    read = {reading.book for reading in scope.by_people}
    outside = read - _books_in(draws[-1])
    inside = len(read - outside)
    others = f", and {len(outside):,} that {verb(len(outside), 'is', 'are')} not in it" if outside else ""
    yield f"The annotations in this report cover {scope.count_sources(inside)} of the sample{others}."


def _books_in(draw: SampleDraw) -> set[str]:
    return set(draw.books.filter(pk__in=draw.study.summaries.values("book")).values_list("key", flat=True))


def _left_out_of(scope: Scope, draw: SampleDraw, number: int) -> int:
    """How many of its books have left the study since."""
    facts = scope.facts(Kind.DRAWN_AND_LEFT_OUT)
    return round(sum(fact.amount for fact in facts if (fact.subject, fact.text) == (str(draw.seed), str(number))))
