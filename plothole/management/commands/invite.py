from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.studies import find_study
from plothole.accounts.links import issue_link
from plothole.accounts.models import ROLES
from plothole.accounts.people import invite, parse_people
from plothole.management import base


class Command(base.Command):
    help = "Print a one-time sign-in link for someone new, or for someone who lost their password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("people", nargs="+", metavar="PERSON", help="a mail address or a user name")
        parser.add_argument(
            "--role", action="append", default=[], choices=ROLES, help="needed for someone new; repeatable"
        )
        parser.add_argument("--study", metavar="SLUG", help="add annotators to this study")

    def handle(self, *, people: list[str], role: list[str], study: str | None, **options: Any) -> None:
        site = settings.PUBLIC_URL.geturl().rstrip("/") if settings.PUBLIC_URL else "http://127.0.0.1:8000"
        for invitation in invite(parse_people("\n".join(people)), role, find_study(study) if study else None, None):
            self.stdout.write(f"{invitation.user.username}\t{site}{invitation.link or issue_link(invitation.user)}")
