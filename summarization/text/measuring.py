"""A summary's sentences and lengths. A large import shares this work among the cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from summarization.processes import process_pool
from summarization.text.cleaning import count_words
from summarization.text.scripts import reading_length
from summarization.text.sentences import split_sentences
from summarization.text.tables import Span

CHARACTERS_WORTH_A_PROCESS = 10_000_000
MOST_PROCESSES = 4
TEXTS_PER_MESSAGE = 200

Text = tuple[str, str]  # with its language
Measures = tuple[list[Span], int, int]  # sentences, words, and reading length


@contextmanager
def measuring_texts(texts: list[Text]) -> Iterator[Iterator[Measures]]:
    """Their measures, in order. A few texts are measured at once, and many by other processes while the block runs."""
    characters = sum(len(text) for text, _language in texts)
    processes = min(characters // CHARACTERS_WORTH_A_PROCESS, os.cpu_count() or 1, MOST_PROCESSES)
    if processes < 2:
        yield iter([measure(text) for text in texts])
        return
    pool = process_pool(processes)
    try:
        yield pool.map(measure, texts, chunksize=TEXTS_PER_MESSAGE)
    finally:
        pool.shutdown(cancel_futures=True)


def measure(text_and_language: Text) -> Measures:
    text, language = text_and_language
    words = count_words(text)
    return split_sentences(text, language), words, reading_length(text, words)
