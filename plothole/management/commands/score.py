import sys
import traceback
import warnings
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from annotation.protocols.base import COHERENCE
from annotation.protocols.files import find_protocol
from plothole.api.comparing import comparison_of
from plothole.api.judging import Scorer
from plothole.exchange.imports.batch import ImportOptions
from plothole.exchange.imports.files import TEXT_SUFFIXES
from plothole.gate import output
from plothole.gate.checks import Gate, Result, overall
from plothole.gate.files import Submission, submission_of, with_baseline
from plothole.management import base
from plothole.management.importing import add_column_arguments, files_at, read_paths
from plothole.management.running import add_model_arguments
from scoring.judge.marks import DEFAULT_THRESHOLD
from summarization.common.options import options_from
from summarization.errors import Refused


def points(text: str) -> float:
    is_a_fraction = 0 < float(text) < 1  # which would let everything pass
    if is_a_fraction or not 0 <= float(text) <= 100:
        raise ArgumentTypeError("must be a score from 0 to 100, such as 70")
    return float(text)


class Command(base.Command):
    help = "Score a file of summaries without a study. Exits with 0 on a pass, 1 on a fail, and 2 if it cannot tell."
    uses_database = False
    failure_code = Result.UNKNOWN

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="a file or a folder of summaries, as for add_summaries"
        )
        parser.add_argument(
            "--baseline",
            type=Path,
            metavar="FILE",
            help="summaries to compare with; fail if the new ones are clearly worse or far shorter",
        )
        parser.add_argument("--fail-under", type=points, metavar="N", help="fail below this score, from 0 to 100")
        parser.add_argument(
            "--protocol",
            default=COHERENCE,
            metavar="NAME|FILE",
            help="what to judge: a protocol's name or file (default: %(default)s)",
        )
        parser.add_argument(
            "--threshold",
            type=float,
            metavar="P",
            help=f"mark sentences with at least this probability (default: {DEFAULT_THRESHOLD})",
        )
        parser.add_argument("--language", default="", metavar="CODE", help="the language of summaries that name none")
        parser.add_argument(
            "--cache", type=Path, metavar="FOLDER", help="keep the model's replies here, so that a rerun is free"
        )
        parser.add_argument("--json", action="store_true", help="print the results as JSON")
        add_column_arguments(parser)
        base.add_encoding_argument(parser)
        add_model_arguments(parser.add_argument_group("the model"))

    def handle(self, **options: Any) -> None:
        try:
            result = self._score(options)
        except Refused as refusal:
            if options["json"]:
                self.stdout.write(output.refusal_as_json(refusal.problems))
            raise
        except OSError as error:
            if options["json"]:
                self.stdout.write(output.refusal_as_json((base.why_failed(error),)))
            raise
        except Exception:  # Python would exit with 1, which a build takes for worse summaries
            traceback.print_exc()
            result = Result.UNKNOWN
        if result != Result.PASS:
            sys.exit(result)

    def _score(self, options: dict[str, Any]) -> Result:
        submission = self._read(options["file"], options)
        if options["baseline"]:
            submission = with_baseline(submission, self._read(options["baseline"], options))
        with warnings.catch_warnings(record=True) as remarks:
            warnings.simplefilter("always", UserWarning)
            judged = _scorer_for(submission, options).judge(submission.systems)
        for remark in remarks:
            self.tell(str(remark.message))
        if judged.why_stopped:
            raise Refused(judged.why_stopped)
        comparison = comparison_of(judged)
        findings = Gate(submission, comparison, judged.model, options["fail_under"]).findings()
        write = output.as_json if options["json"] else output.as_text
        self.stdout.write(write(comparison, submission.candidates, findings))
        return overall(findings)

    def _read(self, path: Path, options: dict[str, Any]) -> Submission:
        # Text files name no system, so they take their folder's name.
        folders = [file.resolve().parent.name for file in files_at(path) if file.suffix.lower() in TEXT_SUFFIXES]
        system = folders[0] if folders else ""
        batch = read_paths([path], options_from(ImportOptions, options, system=system))
        submission = submission_of(batch, str(path))
        for note in batch.notes:
            self.tell(note)
        return submission


def _scorer_for(submission: Submission, options: dict[str, Any]) -> Scorer:
    given = {name: value for name, value in options.items() if value is not None}
    sources = submission.source_texts() if find_protocol(options["protocol"]).shows_source else None
    return options_from(Scorer, given, sources=sources, language=submission.language(), progress=sys.stderr.isatty())
