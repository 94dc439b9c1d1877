"""What a program can rely on: commands with their flags, and routes."""

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver


def commands():
    found = {}
    for name, app in get_commands().items():
        if app == "plothole":
            parser = load_command_class(app, name).create_parser("plothole", name)
            found[name] = dict(map(_argument, parser._actions))
    return found


def _argument(action):
    name = action.option_strings[-1] if action.option_strings else action.dest
    return name, {"required": action.required, "choices": sorted(action.choices or [])}


def routes(patterns=None, prefix=""):
    found = {}
    for entry in patterns or get_resolver().url_patterns:
        if not isinstance(entry, URLResolver):
            found[entry.name] = f"{prefix}{entry.pattern}"
        elif entry.namespace != "admin":
            found |= routes(entry.url_patterns, f"{prefix}{entry.pattern}")
    return found
