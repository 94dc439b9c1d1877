"""Defining a system, and holding it to its definition."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from django.db.models import QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from summarization.common.options import options_from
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
    usual_merge_size,
)
from summarization.methods.prompts import built_in_prompt
from summarization.methods.recipe import Recipe, SystemOptions
from summarization.models import NAME_LENGTH, Call, Prompt, Run, System
from summarization.runs.profiles import temperature_sent
from summarization.text.cleaning import normalize
from summarization.text.tokens import CautiousTokenizer, Tokenizer

_SETTING_NAMES = {
    "method": pgettext_lazy("setting of a system", "method"),
    "model": pgettext_lazy("setting of a system", "model"),
    "chunk_size": pgettext_lazy("setting of a system", "chunk size"),
    "merge_size": pgettext_lazy("setting of a system", "merge size"),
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


def model_in_a_name(model: str) -> str:
    return slugify(model.replace(".", "-"), allow_unicode=True)


def current_prompts() -> dict[str, str]:
    return {name: built_in_prompt(name) for name in SLOTS} | dict(Prompt.objects.values_list("name", "template"))


def prompts_of(system: System) -> dict[str, str]:
    if not system.prompts:
        raise Refused(_("“{system}” has imported summaries, so its prompts are unknown.").format(system=system))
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
    """The library's system of that name if it has these settings, or a new unsaved one."""
    name = clean_name(name, "system")
    # The name of an imported system is refused, as its study could not hold both.
    system = System.objects.filter(name=name).order_by("study_slug").first() or System(name=name)
    if system.study_slug and not system.is_imported:
        problem = _("“{system}” belongs to the study {study}. Choose another name, or name that study with --study.")
        raise Refused(problem.format(system=system, study=system.study_slug))
    return with_settings(system, method, endpoint, options, prompts)


def with_settings(
    system: System, method: str, endpoint: Endpoint, options: SystemOptions, prompts: Mapping[str, str] | None
) -> System:
    """It takes these settings if it still can, and must otherwise have them already.

    `prompts` take the place of the site's. Any that they lack is the built-in one, so that they alone decide.
    """
    if prompts is not None:
        check_some_are_used(method, options, prompts)
    options = options_for(method, options)
    wanted = asdict(options) | {"provider": endpoint.kind}
    needs_another_job = bool(system.settings) and (system.method == REVISE) != (method == REVISE)
    if system.pk and (needs_another_job or system.is_imported or is_fixed(system)):
        if options.merge_size is None:  # it keeps its own
            del wanted["merge_size"]
        _check_unchanged(system, wanted | {"method": method, "model": endpoint.model})
        if prompts is not None:
            _check_same_prompts(system, prompts_for(method, options, prompts))
        _follow_window(system, endpoint)
    else:
        edited = current_prompts() if prompts is None else prompts
        _adopt(system, method, endpoint, new_recipe(method, options, endpoint, get_tokenizer(), edited))
    return system


def is_fixed(system: System) -> bool:
    """Until there is a usable reply, there is nothing to be consistent with, so a mistake can be put right."""
    return system.summaries.exists() or Call.objects.filter(run__in=writing_runs(system)).usable().exists()


def writing_runs(system: System) -> QuerySet[Run]:
    return Run.objects.filter(job__in=Run.WRITING_JOBS, system=system.pk or 0)


def settings_in_effect(system: System) -> dict[str, Any]:
    """Without a temperature that the server never took."""
    was_refused = system.settings.get("temperature") is not None and not temperature_sent(writing_runs(system))
    return system.settings | {"temperature": None} if was_refused else system.settings


def can_move_to(system: System, endpoint: Endpoint) -> bool:
    """Whether its summaries would still all be of one kind."""
    is_same_model = (system.settings["provider"], system.model) == (endpoint.kind, endpoint.model)
    return not is_fixed(system) or (is_same_model and not _outgrows(system, endpoint))


def move_to(system: System, before: Endpoint, endpoint: Endpoint) -> None:
    """Take a corrected model or window. See `can_move_to` first."""
    if is_fixed(system):
        _follow_window(system, endpoint)
    else:
        options = options_from(SystemOptions, system.settings)
        if options.merge_size == usual_merge_size(before):
            options = replace(options, merge_size=None)
        recipe = new_recipe(system.method, options, endpoint, get_tokenizer())
        recipe = replace(recipe, prompts=system.prompts)
        check_recipe(system.method, recipe)
        _rename_for(system, endpoint.model)
        _adopt(system, system.method, endpoint, recipe)
    system.save()


def recipe_for_run(system: System) -> Recipe:
    """A download of the tokenizer that failed is tried again, as long as no reply rests on the estimate."""
    if system.settings["tokenizer"] == CautiousTokenizer.name and not is_fixed(system):
        system.settings["tokenizer"] = get_tokenizer(try_again=True).name
        system.save(update_fields=["settings"])
    return recipe_of(system)


def recipe_of(system: System) -> Recipe:
    sizes = {key: value for key, value in system.settings.items() if key not in ("provider", "tokenizer")}
    return Recipe(prompts=system.prompts, tokenizer=_tokenizer_of(system), **sizes)


def _adopt(system: System, method: str, endpoint: Endpoint, recipe: Recipe) -> None:
    system.method, system.model, system.prompts = method, endpoint.model, recipe.prompts
    system.settings = asdict(options_from(SystemOptions, vars(recipe))) | {
        "context_window": recipe.context_window,
        "provider": endpoint.kind,
        "tokenizer": recipe.tokenizer.name,
        "measures_length": recipe.measures_length,
    }


def _rename_for(system: System, model: str) -> None:
    """A name that was made from the model's must not name another model."""
    old, new = model_in_a_name(system.model), model_in_a_name(model)
    name = new + system.name.removeprefix(old)
    is_free = len(name) <= NAME_LENGTH and not System.objects.filter(name=name).exists()
    if system.name.startswith(f"{old}-") and is_free:
        system.name = name


def _size_of_requests(system: System) -> int:
    """The window that its requests are made for, or 0 if they are the same in any."""
    return system.settings.get("context_window" if system.method == REVISE else "merge_size") or 0


def _outgrows(system: System, endpoint: Endpoint) -> bool:
    return endpoint.window is not None and endpoint.window < _size_of_requests(system)


def _follow_window(system: System, endpoint: Endpoint) -> None:
    """Its requests stay as they are."""
    if _outgrows(system, endpoint):
        message = _(
            "“{system}” makes requests of {size:,} tokens, too many for a window of {window:,}. Choose another name."
        )
        raise Refused(message.format(system=system, size=_size_of_requests(system), window=endpoint.window))
    if endpoint.window and system.method != REVISE:
        system.settings["context_window"] = endpoint.window
    check_recipe(system.method, recipe_of(system))


def _tokenizer_of(system: System) -> Tokenizer:
    """Another tokenizer would cut other chunks, and none of the ledger could be replayed."""
    if system.settings["tokenizer"] == CautiousTokenizer.name:
        return CautiousTokenizer()
    tokenizer = get_tokenizer(try_again=True)
    if tokenizer.name != system.settings["tokenizer"]:
        message = _("“{system}” counts tokens with a tokenizer file that was not found. Set PLOTHOLE_TOKENIZER_DIR.")
        raise Refused(message.format(system=system))
    return tokenizer


def _check_unchanged(system: System, wanted: dict[str, object]) -> None:
    if not system.settings:
        raise Refused(_("“{system}” has imported summaries. Choose another name.").format(system=system))
    later_settings = {"effort": "", "language": "", "merge_size": None}  # which an older system lacks
    had = later_settings | system.settings | {"method": system.method, "model": system.model}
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
