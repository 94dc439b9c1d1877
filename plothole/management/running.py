"""What the commands that call a model share: the model's options, and running in the foreground."""

import logging
import math
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from tqdm import tqdm

from plothole.management.base import Command
from plothole.templatetags.pages import dollars, duration
from summarization.errors import Refused
from summarization.llm.endpoint import EFFORT, Endpoint
from summarization.models import Provider, Run
from summarization.providers import find_endpoint, look_up
from summarization.runs.asked_books import earlier_books
from summarization.runs.control import check_budget, stop_run
from summarization.runs.engine import execute
from summarization.runs.execution import shutting_down
from summarization.runs.jobs import job_class
from summarization.runs.leases import wake
from summarization.runs.notices import batch_notices, temperature_notice
from summarization.runs.prices import cost_at_new_prices
from summarization.runs.progress import Progress
from summarization.text.plurals import quantity

_OVERRIDES = ("key_variable", "context_window", "concurrency", "input_price", "cached_price", "output_price")
BAR = 24
LONGEST_PAUSE = 30  # seconds between looks at a batch


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ArgumentTypeError("must be a number, 0 or more")
    return float(text)


def level(text: str) -> str:
    if not re.match(EFFORT, text):
        raise ArgumentTypeError("must be one word in lower case")
    return text


def add_model_arguments(model: Any) -> None:
    model.add_argument("--provider", required=True, choices=Provider.Kind.values, help="the API that the server uses")
    model.add_argument("--model", required=True, help="the model's name, as in the provider's API")
    model.add_argument(
        "--base-url",
        default="",
        metavar="URL",
        help="the address of another server; no key is sent to it without --key-variable",
    )
    model.add_argument("--key-variable", metavar="NAME", help="the environment variable with the key to send")
    model.add_argument(
        "--context-window",
        type=int,
        metavar="N",
        help="the most tokens that fit in one call (default: as the server states it)",
    )
    model.add_argument("--concurrency", type=int, metavar="N", help="how many calls to make at once (default: 4)")
    for kind in ("input", "cached", "output"):
        model.add_argument(f"--{kind}-price", type=amount, metavar="USD", help=f"the price of a million {kind} tokens")
    model.add_argument(
        "--temperature", type=amount, metavar="T", help="the sampling temperature (default: the model's own)"
    )
    model.add_argument(
        "--effort", type=level, default="", metavar="LEVEL", help="the reasoning effort, such as low or high"
    )
    model.add_argument(
        "--budget",
        type=amount,
        metavar="USD",
        help=(
            "stop before the run's total cost passes this many dollars. "
            "A resumed run counts its earlier cost too, and keeps its budget unless you give a new one"
        ),
    )


def stop_on_signals() -> None:
    """The first lets the calls that are out come back. A second ends the process at once."""

    def stop(number: int, _frame: object) -> None:
        shutting_down.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


class ProgressBar:
    """It begins with the first report, which brings the total."""

    def __init__(self) -> None:
        self.bar: tqdm | None = None

    def show(self, progress: Progress) -> None:
        if self.bar is None:
            layout = f"[{{bar:{BAR}}}] {{n:,}} of about {{total:,}} calls{{postfix}}"
            seconds = 0.1 if sys.stderr.isatty() else 5  # a log keeps every line
            self.bar = tqdm(total=progress.total, bar_format=layout, mininterval=seconds, miniters=0)
        details = []
        if progress.seconds_left is not None:
            details.append(f"{duration(progress.seconds_left)} left")
        if progress.spent:
            details.append(dollars(progress.spent))
        self.bar.total = progress.total
        self.bar.set_postfix_str(", ".join(details), refresh=False)
        if progress.done != self.bar.n or sys.stderr.isatty():
            self.bar.update(progress.done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


class ModelCommand(Command):
    system_help = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--system", required=True, action="append", metavar="NAME", help=self.system_help)
        model = parser.add_argument_group(
            "the model", "Options that you leave out come from the Models page, if the model is listed there."
        )
        add_model_arguments(model)
        model.add_argument(
            "--batch-api",
            action="store_true",
            help="use the batch API: half the price, but each round of calls may take 24 hours",
        )
        model.add_argument("--dry-run", action="store_true", help="estimate calls, tokens and cost, and stop")

    def system_names(self, options: dict[str, Any]) -> list[str]:
        given = options["system"]  # `call_command` passes a single name as it is
        return [given] if isinstance(given, str) else list(dict.fromkeys(given))

    def endpoint(self, options: dict[str, Any]) -> Endpoint:
        overrides = {name: options[name] for name in _OVERRIDES}
        endpoint = find_endpoint(options["provider"], options["model"], options["base_url"], **overrides)
        check_budget(endpoint, options["budget"])
        if not options["dry_run"]:
            endpoint.read_key()
        return look_up(endpoint)

    def run_to_the_end(self, run: Run) -> None:
        logging.getLogger("summarization.runs.engine").setLevel(logging.WARNING)
        stop_on_signals()
        with closing(ProgressBar()) as bar:
            execute(run.pk, take_over=True, watch=bar.show)
            _wait_for_batches(run, bar)
        for book, reason in run.failures.items():
            self.tell(f"{book}: {' '.join(reason.split())}")
        for result in job_class(run).results(run):
            self.tell(result.text)
            for detail in result.details:
                self.tell(f"  {detail}")
        for remark in filter(None, _remarks_on(run)):
            self.tell(remark)
        if run.status != Run.Status.DONE:
            raise Refused(_why_unfinished(run))
        spent = f" Spent {dollars(run.spent)}." if run.spent else ""
        self.stdout.write(f"Done: {run}. {quantity(run.calls.count(), 'call')} in all.{spent}")


def _wait_for_batches(run: Run, bar: ProgressBar) -> None:
    """Between rounds nobody holds the run, so a worker may take a round too."""
    run.refresh_from_db()
    pause = 0.2
    while run.batching is not None and run.is_active and not shutting_down.wait(pause):
        done = run.steps_done
        wake(run.pk)
        execute(run.pk, watch=bar.show)
        run.refresh_from_db()
        pause = min(pause * 1.5, LONGEST_PAUSE) if run.steps_done == done else 0.2


def _remarks_on(run: Run) -> Iterator[str]:
    yield from batch_notices(run)
    yield temperature_notice([run])
    if keys := ", ".join(earlier_books(run).values_list("key", flat=True)):
        yield (
            f"These books were asked for earlier, and are not finished: {keys}. "
            "To resume them, name them in the command."
        )
    if unconfirmed := run.unconfirmed:
        yield f"The amount spent includes {dollars(unconfirmed)}, the most that unanswered calls may cost."
    if (cost := cost_at_new_prices(run)) is not None:
        yield (
            f"At the current prices, the run's calls cost {dollars(cost)}. "
            "To correct the amount spent, reprice the run under Library → Runs."
        )


def _why_unfinished(run: Run) -> str:
    if run.status == Run.Status.FAILED:
        return f"{len(run.failures)} of the books failed. Run the same command to try them again."
    if run.status == Run.Status.STOPPED:
        budget = "" if run.budget is None else f" Spent {dollars(run.spent)} of {dollars(run.budget)}."
        batch = (
            " If its batch cannot be collected, abandon the batch under Library → Runs."
            if run.batches.exclude(problem="").exists()
            else ""
        )
        return f"Stopped. {run.message}{budget}{batch}"
    if run.lease:
        return "Another process has taken this run over."
    if run.status == Run.Status.QUEUED and not shutting_down.is_set():
        return "The run was cancelled and resumed in the browser, so a background worker continues it."
    stop_run(run)  # or a worker would carry on spending after Ctrl-C
    if run.batches.exists():
        return (
            "Interrupted. The provider is still working on the batch. "
            "Run the same command to collect it, or cancel the run under Library → Runs."
        )
    return "Interrupted. Run the same command to resume."
