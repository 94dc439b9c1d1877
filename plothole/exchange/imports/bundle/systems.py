"""Reading how a zip's systems made their summaries."""

from typing import Any

from plothole.exchange.imports import batch as b
from plothole.exchange.imports.bundle import fields
from summarization.library import clean_name
from summarization.methods import all_methods
from summarization.models import System
from summarization.text.cleaning import storable

_NONE = type(None)
_SETTINGS: dict[str, tuple[type, ...]] = {
    "chunk_size": (int,),
    "summary_tokens": (int,),
    "temperature": (int, float, _NONE),
    "clean_up": (bool,),
    "context_window": (int, _NONE),
    "provider": (str,),
    "tokenizer": (str,),
}
# A system from an earlier release lacks these.
_LATER_SETTINGS: dict[str, tuple[type, ...]] = {
    "effort": (str,),
    "language": (str,),
    "merge_size": (int, _NONE),
    "measures_length": (bool,),
}


def read_systems(settings: dict[str, Any], prompts: dict[str, Any]) -> dict[str, dict[str, Any]]:
    systems = {}
    for details in fields.objects(settings, "systems"):
        name = clean_name(fields.text(details, "name"), "system")
        with b.about(name):
            system = fields.model_fields(System, details, ["method", "model"])
            if given := b.need(details.get("settings"), dict, "“settings”"):
                system["settings"] = _settings(given)
                system["prompts"] = _prompts(prompts.get(name), system["method"], given["clean_up"])
            systems[name] = system
    return systems


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    known = _SETTINGS | _LATER_SETTINGS
    if missing := _SETTINGS.keys() - given.keys():
        raise fields.missing(min(missing))
    settings = {}
    for name, value in given.items():
        if type(value) not in known.get(name, ()):
            raise fields.invalid(name)
        if type(value) in (int, float):
            fields.number(value, name, least=0)
        settings[name] = storable(value) if isinstance(value, str) else value
    return settings


def _prompts(given: Any, method: str, cleans_up: bool) -> dict[str, str]:
    """Their slots are checked when the system is to summarize more."""
    if not method:
        raise fields.missing("method")
    prompts = fields.texts_by_name(given, "prompts.json")
    needed = set(all_methods()[method].SLOTS)
    if cleans_up:
        needed.add("clean_up")
    if prompts.keys() != needed:
        raise fields.invalid("prompts.json")
    return prompts
