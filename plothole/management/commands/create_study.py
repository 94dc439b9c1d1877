from argparse import ArgumentParser
from typing import Any

from annotation.models.events import log
from annotation.protocols import PROTOCOLS
from annotation.protocols.base import COHERENCE
from annotation.protocols.files import find_protocol
from annotation.studies.finding import find_or_draft_study
from annotation.studies.setup import create_study, give_protocol
from plothole.management import base
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.text.languages import language_tag


class Command(base.Command):
    help = "Create an empty study with a protocol. Running it again changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="the study's short name, for addresses and commands")
        choices = f"{', '.join(PROTOCOLS)}, or a file from `export protocol` (default: {COHERENCE})"
        parser.add_argument("--protocol", default=COHERENCE, help=choices)
        parser.add_argument(
            "--language", default="", metavar="CODE", help="the language of the study's texts and judges (default: en)"
        )

    def handle(self, *, slug: str, **options: Any) -> None:
        protocol, language = find_protocol(options["protocol"]), language_tag(options["language"])
        if not slug:
            raise Refused("Give the study's slug.")
        with exclusively("library"):
            study = find_or_draft_study(slug)
            if study.pk is None:
                study.language = language
                log(create_study(give_protocol(study, protocol)), None, "created", study.name)
                self.stdout.write(f"Created the study {slug}, with the protocol {protocol.name}.")
                if study.shows_source:
                    self.tell("Its annotators will see the source of each of their tasks.")
            elif (study.protocol, study.language) == (protocol, language):
                self.stdout.write(f"The study {slug} already exists.")
            else:
                raise Refused(f"There is already a study {slug}, with another protocol or language.")
