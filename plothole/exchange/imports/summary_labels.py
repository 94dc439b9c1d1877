"""The extra columns of a table of summaries, which are kept as labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from django.utils.translation import ngettext

from annotation.models import Study
from annotation.studies.labels import RANDOM_SAMPLE, labels_in
from plothole.exchange.exports.table import TABLES
from plothole.exchange.imports import cells
from plothole.exchange.imports.batch import Batch, SummaryKey
from plothole.exchange.imports.sheets import Record
from plothole.exchange.imports.systems import note_if_shared
from summarization.common.access import Person
from summarization.models import NAME_LENGTH, Summary, SummaryLabel
from summarization.text.cleaning import normalize

MOST_LABELS = 30  # of one file
_READ_OTHERWISE = {"summary", "source", "book_text", RANDOM_SAMPLE}
# With one of these, the exported table could be taken for another kind.
_OF_OTHER_TABLES = {"quote", "verdict", "source_quote", "system_a", "failed_sentences", "event"}
ROW_NUMBERS = re.compile(r"|index|unnamed:_\d+")  # as pandas writes its index


class ExtraColumns:
    """Collects one file's labels. A column is kept whole or not at all."""

    def __init__(self) -> None:
        self._reserved = {*TABLES["summaries"].columns, *_READ_OTHERWISE, *_OF_OTHER_TABLES}
        self._values: dict[str, dict[SummaryKey, str]] = defaultdict(dict)
        self._unfit: set[str] = set()

    def add(self, summary: SummaryKey, row: Record) -> None:
        for name in row:
            if name in self._reserved or name in self._unfit or ROW_NUMBERS.fullmatch(name):
                continue
            if isinstance(row[name], list | dict):
                self._unfit.add(name)
            else:
                self.add_value(summary, name, cells.text(row, name))

    def add_value(self, summary: SummaryKey, name: str, text: str) -> None:
        value = " ".join(normalize(text).split())
        if len(value) > NAME_LENGTH or (value and self._values[name].setdefault(summary, value) != value):
            self._unfit.add(name)

    def hand_over(self, batch: Batch, *, is_our_own: bool = False) -> list[str]:
        """Returns the names of those that are kept. A study's zip has the labels of many files."""
        names = [name for name in self._values if name not in self._unfit and _can_name_a_label(name)]
        if not is_our_own:
            names = names[:MOST_LABELS]
        for name in names:
            for summary, value in self._values[name].items():
                batch.summary_labels[summary, name] = value
        return names


def _can_name_a_label(name: str) -> bool:
    return len(name) <= NAME_LENGTH and "=" not in name and name == normalize(name)


def store_summary_labels(
    batch: Batch, study: Study, summaries: Mapping[SummaryKey, Summary], actor: Person | None, added: Counter[str]
) -> None:
    """A new value corrects the stored one. An empty cell changes nothing."""
    if not batch.summary_labels:
        return
    stored = {
        (pk, name): value for pk, name, value in labels_in(study.all_summaries).values_list("summary", "name", "value")
    }
    labels = []
    for (key, name), value in batch.summary_labels.items():
        if key in summaries and stored.get((summaries[key].pk, name)) != value:
            labels.append(SummaryLabel(summary=summaries[key], name=name, value=value))
    if count := sum((label.summary_id, label.name) in stored for label in labels):
        change = ngettext(
            "{count:,} label gets a new value.",
            "{count:,} labels get a new value.",
            count,
        )
        batch.changes.append(change.format(count=count))
    note_if_shared(batch, study, [label.summary_id for label in labels], actor)
    SummaryLabel.objects.bulk_create(
        labels, batch_size=500, update_conflicts=True, unique_fields=["summary", "name"], update_fields=["value"]
    )
    added["labels"] += len(labels)
