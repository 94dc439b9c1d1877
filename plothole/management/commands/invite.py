import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.crowd.entry import open_entry, what_is_missing
from annotation.models import Study
from annotation.studies.finding import find_study
from plothole.accounts.models import ROLES, User
from plothole.accounts.people import invite, parse_people, reset_password, role_gains
from plothole.management import base
from summarization.errors import Refused


class Command(base.Command):
    help = "Print a one-time sign-in link for someone new, or for someone whose password and sessions it ends."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("people", nargs="*", metavar="PERSON", help="a mail address or a user name")
        parser.add_argument(
            "--role", action="append", default=[], choices=ROLES, help="needed for someone new; repeatable"
        )
        parser.add_argument("--study", metavar="SLUG", help="add annotators to this study")
        parser.add_argument("--open", action="store_true", help="switch the study's entry link on, and print it")

    def handle(self, *, people: list[str], role: list[str], study: str | None, **options: Any) -> None:
        site = settings.PUBLIC_URL.geturl().rstrip("/") if settings.PUBLIC_URL else "http://127.0.0.1:8000"
        if not settings.PUBLIC_URL:
            self.tell("If the server is not at this address, set PLOTHOLE_URL.")
        if options["open"] and (people or role):
            raise Refused("--open makes one link for anyone, so it takes no person and no role.")
        if options["open"]:
            self._open(site, find_study(study))
            return
        if not people:
            raise Refused("Name the people to invite, or give --open for the study's entry link.")
        listed = parse_people("\n".join(people))
        existing = list(User.objects.filter(username__in=[person.username for person in listed]))
        self._ask_about(role_gains(listed, role))
        for invitation in invite(listed, role, find_study(study) if study else None, None):
            link = invitation.link
            if invitation.user in existing:
                link = reset_password(invitation.user, None).link
                self.tell(f"The password and sessions of {invitation.user.username} have ended.")
            self.stdout.write(f"{invitation.user.username}\t{site}{link}")

    def _open(self, site: str, study: Study) -> None:
        self.stdout.write(site + open_entry(study, None).get_absolute_url())
        self.tell("Its consent text, codes and limits are in the browser, under Annotators.")
        for missing in what_is_missing(study):
            self.tell(missing)

    def _ask_about(self, gains: list[str]) -> None:
        """A script cannot answer, so it is only told."""
        for gain in gains:
            self.tell(gain)
        if gains and sys.stdin.isatty() and input("Go on? [y/N] ").strip().lower() not in ("y", "yes"):
            raise Refused("Nothing changed.")
