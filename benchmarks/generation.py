"""Chunking, both methods against a server that takes half a second a call, and the judge's input tokens."""

import heapq
import json
import math
from functools import partial

from annotation.models import Study
from annotation.studies.setup import create_study, draft_study
from benchmarks.common import REAL_DATA, RELEASE, allocated_megabytes, report, seconds
from scoring.judge.definition import define_judge
from scoring.judge.prompting import JudgeOptions
from scoring.judge.running import prepare_judging
from summarization.library import add_book, get_tokenizer
from summarization.models import Summary, System
from summarization.runs.engine import execute
from summarization.text.books import read_books
from summarization.text.books.parsed import ParsedBook
from summarization.text.chunks import split_chunks
from tests.builders import endpoint_of, import_files
from tests.model_server import FILLER, ModelServer
from tests.summarization.running import summarize

DELAY, SLOTS = 0.5, 16
GRADED_TOKENS = 3000
AUTHORS_PROMPT_TOKENS = 4660  # sent with the summary for each sentence
AUTHORS_BATCHED_PROMPT_CHARACTERS = 27_470  # sent with the summary for every ten


def main() -> None:
    tokenizer = get_tokenizer()
    text = read_books("book.txt", (REAL_DATA / "books" / "pride-and-prejudice.txt").read_bytes())[0].text
    for name, sample in (("Pride and Prejudice", text), ("one endless line", text.replace("\n", " "))):
        one_pass = seconds(partial(tokenizer.count, sample), 5)
        chunking = seconds(partial(split_chunks, sample, 2048, tokenizer), 5)
        report(f"Chunking {name}", chunking * 1000, "ms", "one tiktoken pass", one_pass * 1000)

    with ModelServer(tokenizer.count) as server:
        server.delay, server.reply = DELAY, lambda seen: FILLER * 45  # 270 tokens
        run = partial(summarize, endpoint_of(server, concurrency=SLOTS), chunk_size=2048)
        book = add_book(ParsedBook("once", text))
        run([book], name="hm")
        report("HM, first call to last", _span(server), "s", "least possible", _least_time(Summary.objects.get()))

        server.seen.clear()
        parts = [add_book(ParsedBook(f"part{n}", text[n * 9000 :][: 100_000 + n * 4000])) for n in range(32)]
        run(parts, name="iu", method="incremental")
        report("IU on 32 books, slots busy", len(server.seen) * DELAY / _span(server), "slots", "there are", SLOTS)

        # A longer book has more levels and so a lower limit for its chunks. These 150 tokens are within it.
        server.delay, server.reply = 0, lambda seen: FILLER * 25
        books = [book], [add_book(ParsedBook("tenfold", "\n\n".join([text] * 10)))]
        short, long = (seconds(partial(run, chosen, name="time")) for chosen in books)
        report("HM on ten times the book, instant replies", long, "s", "the book once", short)
        server.seen = _Forgetful()
        short, long = (allocated_megabytes(partial(run, chosen, name="memory")) for chosen in books)
        report("Its peak of Python allocations", long, "MiB", "the book once", short)

    with ModelServer(tokenizer.count) as server:
        study = create_study(draft_study("Judged"))
        import_files(
            study, {"judged.json": json.loads((RELEASE / "summaries/gpt4-2048-hier-cleaned.json").read_text())}
        )
        _judges_input(study, server)


def _judges_input(study: Study, server: ModelServer) -> None:
    """Each of our modes against the authors' prompt of the same kind, on the same summaries."""
    count, summaries = get_tokenizer().count, list(study.summaries)

    def requests_of(mode: str) -> list[str]:
        definition = define_judge(study, "test-model", JudgeOptions(mode))
        judging = prepare_judging(definition, System.objects.get(name="judged"), endpoint_of(server), None)
        execute(judging.pk)
        return list(judging.calls.values_list("request", flat=True))

    their_tokens = their_characters = 0
    for summary in summaries:
        sentences = [summary.text[start:end] for start, end in summary.sentences]
        their_tokens += len(sentences) * (AUTHORS_PROMPT_TOKENS + count(summary.text))
        their_tokens += sum(map(count, sentences))
        batches = math.ceil(len(sentences) / 10)
        their_characters += batches * (AUTHORS_BATCHED_PROMPT_CHARACTERS + len(summary.text))
        their_characters += sum(map(len, sentences))
    for mode, size, unit, against, theirs in (
        ("sentence", count, "tokens", "sentence", their_tokens),
        ("batched", len, "characters", "batched", their_characters),
        ("graded", len, "characters", "batched", their_characters),
    ):
        ours = sum(map(size, requests_of(mode)))
        measure = f"The {mode} judge's input for one summary"
        report(measure, ours / len(summaries), unit, f"the authors' {against} prompt", theirs / len(summaries))
    graded = sum(map(count, requests_of("graded"))) / len(summaries)
    report("The graded judge's input for one summary", graded, "tokens", "the most allowed", GRADED_TOKENS)


class _Forgetful(list):
    """The test server's records are not Plothole's memory."""

    def append(self, item: object) -> None:
        pass


def _span(server: ModelServer) -> float:
    return max(seen.ended for seen in server.seen) - min(seen.began for seen in server.seen)


def _least_time(summary: Summary) -> float:
    """A lower bound: chunks go out in order on all slots, and each merge starts the moment that it can, slot or not."""
    slots, done = [0.0] * SLOTS, dict[str, float]()
    previous: dict[int, float] = {}
    for step in summary.steps.all():
        if step.level == 0:
            done[step.name] = heapq.heappop(slots) + DELAY
            heapq.heappush(slots, done[step.name])
        else:
            ready = max(previous.get(step.level, 0), *(done[source] for source in step.sources))
            done[step.name] = previous[step.level] = ready + DELAY
    return max(done.values())
