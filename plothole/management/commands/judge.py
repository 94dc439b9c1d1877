from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.studies.finding import find_system
from plothole.management.base import add_book_arguments, add_study_argument, book_choice
from plothole.management.running import ModelCommand
from scoring.judge.kinds import KINDS
from scoring.judge.marks import DEFAULT_THRESHOLD
from scoring.judge.prompting import JudgeOptions
from scoring.judge.starting import JudgingPlan, Order, plan_judging, study_to_judge_in
from summarization.common.options import options_from
from summarization.errors import Refused
from summarization.models import Run
from summarization.runs.control import check_nobody_is_running
from summarization.text.decoding import decode


class Command(ModelCommand):
    help = "Have a model judge the summaries of one or more systems. Run it again to resume."
    system_help = "a system to judge; repeat it for more, which each get their own run and budget"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_study_argument(parser)
        parser.add_argument(
            "--mode",
            default="",
            choices=KINDS,
            help="how the judge is asked (default: graded, or the mode of --prompt)",
        )
        parser.add_argument(
            "--threshold",
            type=float,
            metavar="P",
            help=f"in graded mode, mark sentences with at least this probability (default: {DEFAULT_THRESHOLD})",
        )
        parser.add_argument("--prompt", type=Path, metavar="FILE", help="a file with your own prompt template")
        parser.add_argument(
            "--name", default="", help="the name to give the judge (default: made from the model's name)"
        )
        parser.add_argument(
            "--study-examples",
            action="store_true",
            help="take the prompt's examples from validated annotations (only from dev, if the books are split)",
        )
        add_book_arguments(parser)
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        endpoint = self.endpoint(options)
        study = study_to_judge_in(options["study"])
        systems = [find_system(name, study) for name in self.system_names(options)]
        settings = options_from(JudgeOptions, options, template=_read_prompt(options["prompt"]))
        order = Order(systems, endpoint, settings, book_choice(options), options["budget"], options["batch_api"])
        plan = plan_judging(study, order, None, dry_run=options["dry_run"])
        for note in plan.notes:
            self.tell(note)
        report = self.stdout.write if options["dry_run"] else self.tell
        for name, estimate in plan.estimates:
            report(estimate if len(systems) == 1 else f"{name}: {estimate}")
        if not options["dry_run"]:
            self._run(plan)

    def _run(self, plan: JudgingPlan) -> None:
        """Failed books do not hold up the next system. A stop does."""
        systems, problems = list(plan.order.systems), []
        while systems:
            system = systems.pop(0)
            check_nobody_is_running("judge", system, str(plan.definition.judge.pk))
            run = plan.prepare(system)
            try:
                self.run_to_the_end(run)
            except Refused as refusal:
                problems.append(str(refusal) if len(plan.order.systems) == 1 else f"{system}: {refusal}")
                if run.status != Run.Status.FAILED:
                    break
        if systems:
            problems.append(f"Not started: {', '.join(map(str, systems))}.")
        if problems:
            raise Refused(*problems)


def _read_prompt(path: Path | None) -> str:
    if path is None:
        return ""
    template = decode(path.read_bytes())
    if not template.strip():
        raise Refused(f"{path} is empty.")
    return template
