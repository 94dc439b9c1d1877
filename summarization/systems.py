"""Defining a system, and holding it to its definition."""

from collections.abc import Mapping
from dataclasses import asdict

from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from summarization.errors import Refused
from summarization.library import clean_name, get_tokenizer
from summarization.llm.endpoint import Endpoint
from summarization.methods import (
    REVISE,
    SLOTS,
    check_prompt,
    check_recipe,
    check_some_are_used,
    new_recipe,
    options_for,
    prompts_for,
)
from summarization.methods.prompts import built_in_prompt
from summarization.methods.recipe import Recipe, SystemOptions
from summarization.models import Prompt, System
from summarization.text.cleaning import normalize
from summarization.text.tokens import CautiousTokenizer, Tokenizer

_SETTING_NAMES = {
    "method": pgettext_lazy("setting of a system", "method"),
    "model": pgettext_lazy("setting of a system", "model"),
    "chunk_size": pgettext_lazy("setting of a system", "chunk size"),
    "summary_tokens": pgettext_lazy("setting of a system", "summary tokens"),
    "temperature": pgettext_lazy("setting of a system", "temperature"),
    "clean_up": pgettext_lazy("setting of a system", "clean up"),
    "effort": pgettext_lazy("setting of a system", "effort"),
    "language": pgettext_lazy("setting of a system", "language"),
    "context_window": pgettext_lazy("setting of a system", "context window"),
    "provider": pgettext_lazy("setting of a system", "provider"),
    "tokenizer": pgettext_lazy("setting of a system", "tokenizer"),
}


def name_of_setting(key: str) -> str:
    return str(_SETTING_NAMES.get(key, key.replace("_", " ")))


def find_system(name: str) -> System:
    system = System.objects.filter(name=name).first()
    if system is None:
        known = ", ".join(System.objects.values_list("name", flat=True))
        if not known:
            raise Refused(_("There is no system “{name}”. There are: none.").format(name=name))
        raise Refused(_("There is no system “{name}”. There are: {known}.").format(name=name, known=known))
    return system


def current_prompts() -> dict[str, str]:
    return {name: built_in_prompt(name) for name in SLOTS} | dict(Prompt.objects.values_list("name", "template"))


def prompts_of(system: System) -> dict[str, str]:
    if not system.prompts:
        raise Refused(_("“{system}” holds imported summaries, so its prompts are unknown.").format(system=system))
    return system.prompts


def edit_prompt(name: str, template: str) -> None:
    """An empty template brings the built-in one back."""
    template = normalize(template)
    if template in ("", built_in_prompt(name)):
        Prompt.objects.filter(name=name).delete()
    else:
        check_prompt(name, template)
        Prompt.objects.update_or_create(name=name, defaults={"template": template})


def define_system(
    name: str, method: str, endpoint: Endpoint, options: SystemOptions, prompts: Mapping[str, str] | None = None
) -> System:
    """The system of that name if it has these settings, or a new unsaved one.

    `prompts` take the place of the site's. Any that they lack is the built-in one, so that they alone decide.
    """
    if prompts is not None:
        check_some_are_used(method, options, prompts)
    name = clean_name(name, "system")
    options = options_for(method, options)
    wanted = asdict(options) | {"context_window": endpoint.context_window, "provider": endpoint.kind}
    system = System.objects.filter(name=name).first() or System(name=name)
    if system.pk and _is_fixed(system, method):
        _check_unchanged(system, wanted | {"method": method, "model": endpoint.model})
        if prompts is not None:
            _check_same_prompts(system, prompts_for(method, options, prompts))
        check_recipe(method, recipe_of(system))
    else:
        edited = current_prompts() if prompts is None else prompts
        recipe = new_recipe(method, options, endpoint.context_window, get_tokenizer(), edited)
        system.method, system.model, system.prompts = method, endpoint.model, recipe.prompts
        system.settings = wanted | {"tokenizer": recipe.tokenizer.name, "measures_length": recipe.measures_length}
    return system


def _is_fixed(system: System, method: str) -> bool:
    """Until a call has been answered there is nothing to be consistent with, so a mistyped model can be put right."""
    needs_another_job = bool(system.settings) and (system.method == REVISE) != (method == REVISE)
    has_answers = system.runs.filter(calls__replay_key__isnull=False).exists()
    return needs_another_job or has_answers or system.summaries.exists()


def recipe_of(system: System) -> Recipe:
    sizes = {key: value for key, value in system.settings.items() if key not in ("provider", "tokenizer")}
    return Recipe(prompts=system.prompts, tokenizer=_tokenizer_of(system), **sizes)


def _tokenizer_of(system: System) -> Tokenizer:
    """Another tokenizer would cut other chunks, and none of the ledger could be replayed."""
    tokenizer = CautiousTokenizer() if system.settings["tokenizer"] == CautiousTokenizer.name else get_tokenizer()
    if tokenizer.name != system.settings["tokenizer"]:
        message = _("“{system}” counts with a tokenizer file that is not here. Set PLOTHOLE_TOKENIZER_DIR.")
        raise Refused(message.format(system=system))
    return tokenizer


def _check_unchanged(system: System, wanted: dict[str, object]) -> None:
    if not system.settings:
        raise Refused(_("“{system}” holds imported summaries. Choose another name.").format(system=system))
    had = {"effort": "", "language": ""} | system.settings | {"method": system.method, "model": system.model}
    changes = [
        _("{setting} {had}, not {wanted}").format(setting=name_of_setting(key), had=had[key], wanted=value)
        for key, value in wanted.items()
        if had[key] != value
    ]
    if changes:
        message = _("“{system}” exists with other settings ({changes}). Choose another name.")
        raise Refused(message.format(system=system, changes="; ".join(changes)))


def _check_same_prompts(system: System, wanted: dict[str, str]) -> None:
    if changed := [name for name, template in wanted.items() if system.prompts.get(name) != template]:
        message = _("“{system}” exists with other prompts ({names}). Choose another name.")
        raise Refused(message.format(system=system, names=", ".join(changed)))
