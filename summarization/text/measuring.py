"""A summary's sentences and lengths. A large import shares this work among the cores."""

import os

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


def measure_texts(texts: list[Text]) -> list[Measures]:
    characters = sum(len(text) for text, _language in texts)
    processes = min(characters // CHARACTERS_WORTH_A_PROCESS, os.cpu_count() or 1, MOST_PROCESSES)
    if processes < 2:
        return list(map(_measure, texts))
    with process_pool(processes) as pool:
        return list(pool.map(_measure, texts, chunksize=TEXTS_PER_MESSAGE))


def _measure(text_and_language: Text) -> Measures:
    text, language = text_and_language
    words = count_words(text)
    return split_sentences(text, language), words, reading_length(text, words)
