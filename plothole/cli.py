"""The `plothole` command. It is Django's, with our own commands in front."""

import io
import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from plothole.environment import warn_of_unknown_variables


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # redirected on Windows, it is not UTF-8
    os.environ["DJANGO_SETTINGS_MODULE"] = "plothole.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    warn_of_unknown_variables()
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(_usage())
    elif arguments in (["version"], ["--version"]):
        print(version("plothole"))
    else:
        execute_from_command_line(["plothole", *arguments])


def _usage() -> str:
    names = sorted(name for name, app in get_commands().items() if app == "plothole")
    lines = (f"  {name:22}{load_command_class('plothole', name).help}" for name in names)
    return "\n".join(["Usage: plothole COMMAND [--help]", "", *lines])
