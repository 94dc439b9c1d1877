"""What one report covers. Its sentences and its tables are all built from this one selection."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Annotation, Rater, Study, Task, TaskQuerySet, Validation
from annotation.studies.parts import BookChoice
from scoring.analysis.loading import load_checks
from scoring.analysis.old_splits import summaries_that_count_labels
from scoring.analysis.ranking import Ranking, rank_systems
from scoring.report.analysis import Analysis
from scoring.report.facts import Fact, Kind
from scoring.report.phrases import listed, verb
from scoring.results.sample import is_sample
from scoring.results.scope import chosen_books, chosen_raters
from scoring.results.wording import words_of
from summarization.models import Summary
from summarization.text.plurals import in_a_sentence, plural, quantity


class Scope:
    def __init__(
        self, study: Study, books: BookChoice, labels: Sequence[str] = (), analysis: Analysis | None = None
    ) -> None:
        """An `analysis` of the same summaries spares working them out again."""
        self.study = study
        self.protocol = study.protocol
        self.book_choice = books
        self.labels = labels
        self.is_narrowed = bool(books or labels)
        # As the results pages take them, and as a filter on whatever has a summary.
        self.choices = {"part": books.part, "books": books.typed_keys, "limit": str(books.limit or "")}
        self.choices["labels"] = "\n".join(labels)
        self.chosen = chosen_books(study, self.choices)

        everyone = analysis or Analysis(study, self.chosen)
        self._all_facts = everyone.facts
        self.analysis = everyone.by(chosen_raters(study, self.choices))
        self.all_readings = self.analysis.readings  # also those on which a judge failed throughout
        self.readings = [reading for reading in self.all_readings if reading.judged]
        self.by_people = [reading for reading in self.readings if reading.rater.is_person]
        self.agreed = [reading for reading in self.readings if reading.rater.source == Rater.Source.AGREED]
        self.checks = load_checks(study, **self.chosen)

        self.text = in_a_sentence(self.protocol.words.text)
        self.source = in_a_sentence(self.protocol.words.source)
        self.texts = plural(self.text)
        self.sources = plural(self.source)

    @cached_property
    def is_sample(self) -> bool:
        return is_sample(self.study)

    def wording(self) -> AbstractContextManager[None]:
        """The protocol's nouns, and the sample's name for its raters."""
        return words_of(self.study)

    def count_texts(self, count: int) -> str:
        return quantity(count, self.text)

    def count_sources(self, count: int) -> str:
        return quantity(count, self.source)

    def texts_of(self, systems: list[str]) -> str:
        """`systems` are in order of name."""
        if systems == self.systems:
            return f"these {self.texts}"
        return f"the {self.texts} of the {verb(len(systems), 'system', 'systems')} {listed(systems)}"

    @cached_property
    def summaries(self) -> QuerySet[Summary]:
        """Those that are chosen, whether or not anyone has read them."""
        return self.study.summaries.filter(**chosen_books(self.study, self.choices, ""))

    @cached_property
    def tasks(self) -> TaskQuerySet:
        """People's work on the chosen summaries, whether or not it counts. Both sides of a comparison are chosen."""
        tasks = self.study.tasks.work().by_people().filter(summary__in=self.summaries)
        is_chosen_pair = Q(other_summary=None) | Q(other_summary__in=self.summaries)
        shown = Validation.objects.submitted().filter(task=OuterRef("pk"), annotation__task__rater__is_hidden=False)
        shown = shown.exclude(annotation__standing=Annotation.Standing.DECOY)
        is_of_shown_marks = ~Q(kind=Task.Kind.VALIDATE) | Exists(shown)
        return tasks.filter(is_chosen_pair, is_of_shown_marks)

    @cached_property
    def people(self) -> set[str]:
        """Those with work of any kind in the report."""
        return set(self.tasks.in_results().values_list("rater__name", flat=True))

    @cached_property
    def imported_people(self) -> set[str]:
        return self.people & set(self.study.imported_people.values_list("name", flat=True))

    @cached_property
    def evaluated(self) -> set[tuple[str, str]]:
        """The book and system of each summary that a result rests on."""
        found = {(reading.book, reading.system) for reading in self.readings}
        found |= {(check.book, check.system) for check in self.checks}
        compared = self.tasks.in_results().exclude(other_summary=None)
        for side in ("summary", "other_summary"):
            found |= set(compared.values_list(f"{side}__book__key", f"{side}__system__name"))
        return found

    @cached_property
    def books(self) -> set[str]:
        return {book for book, _system in self.evaluated}

    @cached_property
    def systems(self) -> list[str]:
        return sorted({system for _book, system in self.evaluated})

    @cached_property
    def old_splits(self) -> list[int]:
        """The summaries that count headings or labels as sentences, whether or not they are chosen."""
        return summaries_that_count_labels(self.study)

    @cached_property
    def rankings(self) -> list[Ranking]:
        """One for each language."""
        return [rank_systems(evaluation) for evaluation in self.analysis.evaluations]

    @property
    def all_rankings(self) -> list[Ranking]:
        """With people's own, where a judge ranks."""
        return [one for ranking in self.rankings for one in (ranking, ranking.by_people) if one]

    def facts(self, kind: Kind) -> list[Fact]:
        """Without those about a summary that is not chosen."""
        return [fact for fact in self._facts if fact.kind == kind]

    def total(self, kind: Kind) -> int:
        return round(sum(fact.amount for fact in self.facts(kind)))

    @cached_property
    def _facts(self) -> list[Fact]:
        chosen = set(self.summaries.values_list("book__key", "system__name"))
        facts = self._all_facts
        return [fact for fact in facts if not (fact.book and fact.system) or (fact.book, fact.system) in chosen]
