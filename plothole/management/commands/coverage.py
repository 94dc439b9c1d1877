from argparse import ArgumentParser
from typing import Any

from annotation.studies.finding import find_system
from plothole.management.base import add_book_arguments, add_study_argument, book_choice
from plothole.management.running import ModelCommand
from scoring.coverage.starting import CoverageOrder, plan_measuring
from scoring.judge.starting import study_to_judge_in
from scoring.runs import COVERAGE_JOB
from summarization.common.options import options_from
from summarization.runs.control import check_nobody_is_running


class Command(ModelCommand):
    help = "Have a model list each book's key events, and check which ones each summary tells. Run it again to resume."
    system_help = "a system to check; repeat it for more, which all share one run and one budget"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_study_argument(parser)
        add_book_arguments(parser)
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        endpoint = self.endpoint(options)
        study = study_to_judge_in(options["study"])
        systems = [find_system(name, study) for name in self.system_names(options)]
        order = options_from(CoverageOrder, options, systems=systems, endpoint=endpoint, books=book_choice(options))
        plan = plan_measuring(study, order, None, dry_run=options["dry_run"])
        for note in plan.notes:
            self.tell(note)
        if options["dry_run"]:
            self.stdout.write(plan.estimate)
            return
        self.tell(plan.estimate)
        check_nobody_is_running(COVERAGE_JOB, None, plan.work.scope)
        self.run_to_the_end(plan.prepare())
