from argparse import ArgumentParser
from typing import Any

from annotation.studies.finding import find_study
from annotation.studies.parts import PARTS
from plothole.management import base
from scoring.analysis.calibrations import ALL_BOOKS
from scoring.judge.calibration import calibrate
from scoring.judge.names import find_judge


class Command(base.Command):
    help = "Fit a judge's probabilities to the study's annotators, and add the result as the judge NAME-calibrated."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="a judge that gives probabilities")
        parser.add_argument(
            "--part",
            default="",
            choices=[*PARTS, ALL_BOOKS],
            help="the books whose annotations to fit to (default: dev, once the books are split)",
        )
        base.add_study_argument(parser)

    def handle(self, *, name: str, part: str, study: str | None, **options: Any) -> None:
        self.stdout.write(calibrate(find_judge(find_study(study), name), None, part).message)
