"""A summary's sentences and lengths. A large import shares this work among the cores, by running this module.

`multiprocessing` will not do: a fork is unsafe in a server with threads, and a spawn runs the caller's script again.
"""

import logging
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

from summarization.text.cleaning import count_words
from summarization.text.scripts import reading_length
from summarization.text.sentences import split_sentences
from summarization.text.tables import Span

CHARACTERS_WORTH_A_PROCESS = 10_000_000
MOST_PROCESSES = 4

Text = tuple[str, str]  # with its language
Measures = tuple[list[Span], int, int]  # sentences, words, and reading length

logger = logging.getLogger(__name__)


def measure_texts(texts: list[Text]) -> list[Measures]:
    characters = sum(len(text) for text, _language in texts)
    processes = min(characters // CHARACTERS_WORTH_A_PROCESS, os.cpu_count() or 1, MOST_PROCESSES)
    if processes > 1:
        try:
            return _measure_in_shares(texts, processes)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            logger.warning("Another process could not split sentences, so this one does it alone: %s", error)
    return _measure_here(texts)


def _measure_here(texts: list[Text]) -> list[Measures]:
    measures = []
    for text, language in texts:
        words = count_words(text)
        measures.append((split_sentences(text, language), words, reading_length(text, words)))
    return measures


def _measure_in_shares(texts: list[Text], processes: int) -> list[Measures]:
    size = math.ceil(len(texts) / processes)
    own_share, *others = [texts[start : start + size] for start in range(0, len(texts), size)]
    with ExitStack() as stack:
        replies = [stack.enter_context(_another_process(share)) for share in others]
        measures = _measure_here(own_share)
        for reply in replies:
            measures += pickle.load(reply)
    return measures


@contextmanager
def _another_process(texts: list[Text]) -> Iterator[IO[bytes]]:
    """It gives the process's output. The input is a file, as writing to a pipe would wait for the process to start."""
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # so that it runs this very code
    with TemporaryFile() as file:
        pickle.dump(texts, file)
        file.seek(0)
        with subprocess.Popen(
            command, env=environment, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            try:
                yield process.stdout
            finally:
                process.kill()


if __name__ == "__main__":
    pickle.dump(_measure_here(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
