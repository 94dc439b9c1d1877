from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.studies.finding import find_study
from plothole.exchange.imports.verdict_rows import OPPOSITES
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from plothole.management import base
from scoring.judge.marks import DEFAULT_THRESHOLD
from summarization.common.options import options_from


class Command(base.Command):
    help = "Import the results of an outside judge: a table with a verdict or a probability for each sentence."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--name", required=True, help="the name to give the judge")
        parser.add_argument(
            "--threshold",
            type=float,
            metavar="P",
            help=(
                "mark sentences with at least this probability (default: use the file's verdicts, or else "
                f"{DEFAULT_THRESHOLD})"
            ),
        )
        parser.add_argument("--system", default="", metavar="NAME", help="the system, for rows that name none")
        parser.add_argument(
            "--missing-sentences",
            default="failed",
            choices=["failed", "clean"],
            help="how to count the sentences of a summary that the file leaves out (default: %(default)s)",
        )
        parser.add_argument(
            "--true-means", default="", choices=OPPOSITES, help="what a verdict of yes, true or 1 means"
        )
        base.add_encoding_argument(parser)
        base.add_study_argument(parser)
        parser.add_argument("--dry-run", action="store_true", help="check and report, but change nothing")

    def handle(self, *, file: Path, dry_run: bool, **options: Any) -> None:
        study = find_study(options["study"])
        data = base.read_named_file(file)
        given = options_from(VerdictOptions, options, missing_are_clean=options["missing_sentences"] == "clean")
        judge, report = import_verdicts(study, file.name, data, given, None, preview=dry_run)
        for note in report.notes:
            self.tell(note)
        verb = "Would import" if dry_run else "Imported"
        self.stdout.write(f"{verb} {report} into the study {study.slug}, as the judge {judge}.")
