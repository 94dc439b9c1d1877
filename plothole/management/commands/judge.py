from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.models import Study
from annotation.studies import create_study, find_or_draft_study, find_study
from plothole.management.base import add_study_argument
from plothole.management.running import ModelCommand
from scoring.judges import JudgeOptions, define_judge
from scoring.judging import estimate_judging, prepare_judging
from scoring.models import Judge
from summarization.database import exclusively
from summarization.errors import Refused
from summarization.library import get_tokenizer
from summarization.models import System
from summarization.runs.control import check_nobody_is_running, describe_workload
from summarization.text.decoding import decode


class Command(ModelCommand):
    help = "Have a model judge a system's summaries. The same command again resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_study_argument(parser)
        parser.add_argument(
            "--mode", default="", choices=Judge.Mode.values, help="(default: sentence, or the prompt's)"
        )
        parser.add_argument("--prompt", type=Path, metavar="FILE", help="your own template")
        parser.add_argument("--name", default="", help="of the judge run (default: the model's)")
        parser.add_argument("--study-examples", action="store_true", help="draw examples from validated annotations")
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        endpoint = self.endpoint(options)
        system = System.objects.filter(name=options["system"]).first()
        if system is None:
            known = ", ".join(System.objects.values_list("name", flat=True)) or "none"
            raise Refused(f"There is no system “{options['system']}”. There are: {known}.")
        template = decode(options["prompt"].read_bytes()) if options["prompt"] else ""
        if options["prompt"] and not template.strip():
            raise Refused(f"{options['prompt']} is empty.")
        settings = JudgeOptions(
            options["mode"], template, options["name"], options["study_examples"], options["temperature"]
        )
        study = find_or_draft_study(options["study"])
        if study.pk is None and Study.objects.filter(is_sample=False).exists():
            find_study(options["study"])  # a mistyped slug must not start a second study, and pay for it
        get_tokenizer()  # it may wait for a download, which must not happen inside a transaction
        joins = study.pk is None or not study.systems.filter(pk=system.pk).exists()
        with exclusively("library") if joins else nullcontext():
            if joins:
                study = find_or_draft_study(options["study"])  # another command may have made it meanwhile
                (study if study.pk else create_study(study)).systems.add(system)
            definition = define_judge(study, endpoint.model, settings)
            estimate = describe_workload(estimate_judging(definition, system, endpoint), endpoint)
            if joins:
                transaction.set_rollback(options["dry_run"])
        if options["dry_run"]:
            self.stdout.write(estimate)
            return
        self.tell(estimate)
        check_nobody_is_running("judge", system, str(definition.judge.pk))
        self.run_to_the_end(prepare_judging(definition, system, endpoint, options["budget"]))
