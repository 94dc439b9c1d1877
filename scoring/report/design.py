"""What was evaluated, and how its books were chosen."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from annotation.assignment.sample import books_passed_over
from annotation.models import SampleDraw
from annotation.planning.loading import in_sample
from annotation.studies.parts import books_by_part, part_of
from scoring.report.facts import Kind
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from scoring.results.figure import Figure, Row, Value
from scoring.results.languages import language_name
from summarization.methods import METHODS, all_methods, reads_whole_book
from summarization.models import System
from summarization.systems import settings_in_effect
from summarization.text.plurals import quantity

PART_NAMES = {"dev": "development", "test": "test"}


def data(scope: Scope) -> Iterator[str]:
    if scope.is_sample:
        yield (
            "This is Plothole’s sample study. Its data are model-labelled: a model wrote the stories, the summaries "
            "and the annotations that come with it."
        )
    if not scope.evaluated:
        yield f"There are no results for these {scope.texts} yet."
        return
    texts = scope.count_texts(len(scope.evaluated))
    sources = scope.count_sources(len(scope.books))
    yield f"We evaluated {texts} of {sources}, written by {quantity(len(scope.systems), 'system')}."
    yield from _not_evaluated(scope)
    languages = {reading.language for reading in scope.readings}
    if languages and all(languages):
        yield f"The {scope.texts} are in {listed(sorted(map(language_name, languages)))}."
    if scope.readings:
        yield f"We assessed {scope.protocol.judges}."
    if scope.protocol.is_coherence:
        yield f"We used Plothole {version('plothole')}, which follows BooookScore (Chang et al., 2024)."
    else:
        yield (
            f"We used Plothole {version('plothole')} with the protocol “{scope.protocol.name}”, which adapts the "
            "method of Chang et al. (2024)."
        )
    if scope.study.credit and not scope.is_sample:  # whose credit the first sentence gives
        yield scope.study.credit


def _not_evaluated(scope: Scope) -> Iterator[str]:
    eligible = scope.summaries.filter(in_sample(scope.study, ""))
    unread = len(set(eligible.values_list("book__key", "system__name")) - scope.evaluated)
    unsampled = scope.summaries.count() - len(scope.evaluated) - unread
    if unsampled:
        was = verb(unsampled, "was", "were")
        yield f"A further {scope.count_texts(unsampled)} {was} not drawn for the random sample."
    if unread:
        whole = "sample" if scope.study.sample_draws.exists() else "study"
        yield f"The {whole} has {quantity(unread, f'more {scope.text}')} for which we report no results."


def systems(scope: Scope) -> Iterator[str]:
    undescribed = scope.study.systems.filter(name__in=scope.systems, model="").values_list("name", flat=True)
    if names := sorted(undescribed):
        yield f"We obtained {scope.texts_of(names)} from {blank('their models and settings')}."
    for fact in scope.facts(Kind.REVISION):
        if fact.system in scope.systems:
            yield (
                f"The system {fact.system} revised the {scope.texts} of {fact.subject}, by looking up the questions of "
                f"the judge {fact.text} in the {scope.source}."
            )


def systems_table(scope: Scope) -> Figure:
    """Of those of which anything is known."""
    columns = ["System", "Method", "Model", "Chunk size", "Length limit", "Temperature"]
    figure = Figure("Systems", "", [*columns], "", slug="systems")
    methods = all_methods()
    for system in sorted(scope.study.systems.filter(name__in=scope.systems), key=lambda system: system.name):
        if system.method or system.model:
            method = methods[system.method].LABEL if system.method in methods else system.method
            figure.rows.append(Row([system.name, method, system.model, *_settings(system)]))
        if system.settings:
            figure.reading = (
                "Sizes and limits are in tokens. All settings and prompts are included in the study’s data release."
            )
    return figure


def _settings(system: System) -> list[Value]:
    settings = settings_in_effect(system)
    if not settings:
        return [None, None, None]
    has_chunks = system.method in METHODS and not reads_whole_book(system.method)
    temperature = settings.get("temperature")
    return [
        settings.get("chunk_size") if has_chunks else None,
        settings.get("summary_tokens") if system.method in METHODS else None,
        "default" if temperature is None else str(temperature),
    ]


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
        f"We split the {scope.sources} at random (seed {study.split['seed']}) into a development part and a test "
        f"part. These contain {len(parts['dev']):,} and {len(parts['test']):,} {scope.sources}, respectively."
    )
    if (splits := scope.total(Kind.SPLITS)) > 1:
        yield f"This is the last of {splits:,} splits that we made."
    covered = Counter(part_of(study, book) for book in scope.books)
    if len(covered) > 1:
        yield f"The results combine both parts ({covered['dev']:,} and {covered['test']:,} {scope.sources})."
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
        share = f"{size:,} of {quantity(draw.population, f'eligible {scope.source}')}"
        names = sorted(draw.systems.filter(studies=study).values_list("name", flat=True))
        for_systems = f", for the {verb(len(names), 'system', 'systems')} {listed(names)}" if names else ""
        if number == 1:
            yield f"For annotation, we drew a random sample of {share} (seed {draw.seed}){for_systems}."
        elif size > earlier_size:
            yield (
                f"On {draw.drawn_at:%Y-%m-%d} we enlarged the sample to {share}, in the same random order{for_systems}."
            )
        else:
            yield (
                f"On {draw.drawn_at:%Y-%m-%d} we changed the sampled systems, which left a sample of "
                f"{share}{for_systems}."
            )
        earlier_size = size
    if books_passed_over(study):
        yield f"Other {scope.sources} were added to the study later, and the sample does not represent them."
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
