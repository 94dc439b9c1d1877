"""What coverage sends for a novel and for its summaries, and what running it again sends."""

import json

from django.db.models import QuerySet

from annotation.studies.setup import create_study, draft_study
from benchmarks.common import REAL_DATA, real_summaries, report
from summarization.library import add_book, get_tokenizer
from summarization.models import Call
from summarization.text.books import read_books
from tests import storyteller
from tests.builders import import_files
from tests.model_server import ModelServer, Seen
from tests.scoring.covered import measure

SYSTEMS = 10
EVENT = "One person does something that changes what happens to another in part"


def main() -> None:
    tokenizer = get_tokenizer()
    (parsed,) = read_books("novel.txt", (REAL_DATA / "books" / "pride-and-prejudice.txt").read_bytes())
    add_book(parsed)
    summaries = real_summaries(SYSTEMS)
    rows = [{"book": parsed.key, "system": name, "summary": text} for name, text in summaries.items()]
    book_tokens = tokenizer.count(parsed.text)
    summary_tokens = sum(map(tokenizer.count, summaries.values())) / SYSTEMS
    for window in (8192, 200_000):
        study = create_study(draft_study(f"Window {window}"))
        import_files(study, {"rows.json": rows})
        with ModelServer(tokenizer.count, window) as server:
            server.reply = _with_quotes_from_the_book
            run = measure(study, server, effort="low" if window == 8192 else "")  # or the list would be reused
            assert run.status == "done", run.failures
            checks = run.calls.filter(step__startswith="summary")
            listing = run.calls.exclude(pk__in=checks)
            what = f"Input for the book, window {window:,}, calls {listing.count()}"
            report(what, _input(listing), "tokens", "the book", book_tokens)
            report("Input for each summary", _input(checks) / SYSTEMS, "tokens", "the summary", summary_tokens)
            first_run = len(server.seen)
            measure(study, server, effort="low" if window == 8192 else "")
            report("Calls in a second run", len(server.seen) - first_run, "", "in the first", first_run)


def _input(calls: QuerySet[Call]) -> int:
    return sum(calls.values_list("input_tokens", flat=True))


def _with_quotes_from_the_book(seen: Seen) -> str | None:
    words = storyteller.between("book", seen.prompt).split()
    if not words:
        return None
    starts = storyteller.spread(list(range(len(words) - 12)), storyteller.wanted(seen.prompt))
    quotes = [" ".join(words[start : start + 12]) for start in starts]
    return json.dumps(
        {
            "events": [
                {"quote": quote, "event": f"{EVENT} {len(words)}.{start}."}
                for start, quote in zip(starts, quotes, strict=True)
            ]
        }
    )
