import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.crowd.entry import open_entry, what_is_missing
from annotation.models import Study
from annotation.studies.finding import find_study
from plothole.accounts.models import ROLES, User
from plothole.accounts.name_lists import parse_people
from plothole.accounts.people import Invitation, find_account, invite, reset_password, role_gains
from plothole.management import base
from summarization.errors import Refused


class Command(base.Command):
    help = "Give people roles, and print a sign-in link for each new person. With only a name, reset that password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("people", nargs="*", metavar="PERSON", help="an email address or a user name")
        parser.add_argument(
            "--role",
            action="append",
            default=[],
            choices=ROLES,
            help="a role to give; repeat it for more (default with --study: annotator)",
        )
        parser.add_argument("--study", metavar="SLUG", help="the roles apply in this study only")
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
        if role or study:
            invitations = self._invite(listed, role or ["annotator"], find_study(study) if study else None)
        else:
            invitations = self._reset(listed)
        for invitation in invitations:
            name = invitation.user.username
            if not invitation.link:
                self.tell(f"{name} keeps their password. To reset it, run `plothole invite {name}` alone.")
            elif invitation.note:
                self.tell(f"{name}: {invitation.note}")
            self.stdout.write(f"{name}\t{site + invitation.link if invitation.link else ''}")

    def _invite(self, listed: list[User], roles: list[str], study: Study | None) -> list[Invitation]:
        self._ask_about(role_gains(listed, roles, study, None))
        return invite(listed, roles, study, None)

    def _reset(self, listed: list[User]) -> list[Invitation]:
        accounts = [find_account(person) for person in listed]
        if new := [user.username for user in accounts if user.pk is None]:
            raise Refused(f"There is no account “{new[0]}”. To make one, give at least one role, or a study.")
        for user in accounts:
            self.tell(f"The password, sessions and export tokens of {user.username} no longer work.")
        return [reset_password(user, None) for user in accounts]

    def _open(self, site: str, study: Study) -> None:
        self.stdout.write(site + open_entry(study, None).get_absolute_url())
        self.tell("Set its consent text, codes and limits in the browser, under Annotators and tasks → Crowd.")
        for missing in what_is_missing(study):
            self.tell(missing)

    def _ask_about(self, gains: list[str]) -> None:
        """A script cannot answer, so it is only told."""
        for gain in gains:
            self.tell(gain)
        if gains and sys.stdin.isatty() and input("Go on? [y/N] ").strip().lower() not in ("y", "yes"):
            raise Refused("Nothing changed.")
