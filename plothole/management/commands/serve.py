import signal
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.db import connection

from plothole import sample
from plothole.accounts.links import issue_link
from plothole.accounts.people import admin_without_a_way_in
from plothole.management import base
from plothole.server import background_worker, listen


class Command(base.Command):
    help = "Start the web server, with a background worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a sample study, once")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", default=8000, type=int, help="the port to listen on (default: %(default)s)")
        parser.add_argument("--no-worker", action="store_true", help="leave runs to `plothole worker` processes")

    def handle(self, *, demo: bool, host: str, port: int, no_worker: bool, **options: Any) -> None:
        server, address = listen(host, port)
        people = [admin_without_a_way_in()]
        if demo:
            sample.add_sample_once()
            people.append(sample.sample_annotator())
        lines = [f"Plothole is running at {address}/"]
        for person in filter(None, people):
            link = address + issue_link(person, needs_password=False)
            lines += ["", f"One-time sign-in link for {person.username} ({', '.join(person.roles)}):", f"  {link}"]
        connection.close()
        # Waitress ends cleanly on KeyboardInterrupt. A shell ignores SIGINT for background jobs, so set both.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with nullcontext() if no_worker else background_worker():
            self.stdout.write("\n".join([*lines, "", "Ctrl-C stops it."]))
            self.stdout.flush()
            server.run()
