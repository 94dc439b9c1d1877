"""Which summaries were stored with headings or labels among their sentences."""

from annotation.models import Study
from summarization.text.sentences import counts_labels


def summaries_that_count_labels(study: Study) -> list[int]:
    rows = study.all_summaries.order_by("pk").values_list("pk", "text", "sentences", "language")
    found = []
    for pk, text, sentences, language in rows.iterator(200):
        if counts_labels(text, sentences, language):
            found.append(pk)
    return found
