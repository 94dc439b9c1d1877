"""What all of our commands share."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, NoReturn

from django.core.management.base import BaseCommand
from django.db import Error as DatabaseError

from annotation.studies.parts import PARTS, BookChoice
from plothole.installation import migrate_if_needed
from summarization.common.disk import is_disk_full
from summarization.errors import Refused
from summarization.text.controls import Interface, used_from
from summarization.text.decoding import check_size

OUTPUT = "Standard output"  # in a message, in place of a file's name
_DJANGOS_OWN = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"}


class Command(BaseCommand):
    """Sets the installation up on first use, and fails with a plain line, not a traceback."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = _DJANGOS_OWN
    uses_database = True
    only_reads = False  # if so, it works on a full disk, as a dry run does
    failure_code = 1

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            if self.uses_database:
                migrate_if_needed(only_to_read=self.only_reads or "--dry-run" in argv)
            try:
                super().run_from_argv(argv)
            finally:
                _flush_output()
        except Refused as refusal:
            self._fail(str(refusal))
        except DatabaseError as error:
            what = "The database's disk is full or failing" if is_disk_full(error) else "The database failed"
            self._fail(f"{what} (see DATABASE_URL and PLOTHOLE_HOME): {str(error).splitlines()[0]}")
        except BrokenPipeError:  # as under `| head`
            sys.exit(self.failure_code)
        except OSError as error:
            self._fail(why_failed(error))
        except KeyboardInterrupt:
            sys.exit(130)

    def execute(self, *args: Any, **options: Any) -> str | None:
        with used_from(Interface.COMMAND):
            return super().execute(*args, **options)

    def _fail(self, message: str) -> NoReturn:
        self.tell(message)
        sys.exit(self.failure_code)

    def tell(self, line: str) -> None:
        """Progress and remarks go to stderr, so that stdout holds results alone."""
        self.stderr.write(line, style_func=str)


def _flush_output() -> None:
    """Left to Python's exit, a failure would be a traceback and another exit code."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        error.filename = OUTPUT
        raise


def why_failed(error: OSError) -> str:
    return f"{error.filename or 'A file or the output'}: {error.strerror or error}."


def add_study_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--study", metavar="SLUG", help="the study to use; not needed if there is only one")


def add_encoding_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="", metavar="NAME", help="the files' encoding, such as cp1250 (default: detected)"
    )


def read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"{error.strerror}.") from None


def read_named_file(path: Path) -> bytes:
    """A refusal names the file."""
    try:
        return read_file(path)
    except Refused as refusal:
        raise Refused(f"{path}: {refusal}") from None


def add_book_arguments(parser: ArgumentParser) -> None:
    books = parser.add_argument_group("which books", "Each of these narrows the choice.")
    books.add_argument("--part", default="", choices=PARTS, help="only this part of the books, once they are split")
    books.add_argument("--books", nargs="+", action="extend", default=[], metavar="KEY", help="only these books")
    books.add_argument(
        "--limit", type=int, metavar="N", help="use at most N books, drawn at random with the study's seed"
    )


def book_choice(options: dict[str, Any]) -> BookChoice:
    return BookChoice(options["part"], options["books"], options["limit"])
