from itertools import count, product
from typing import Any

from django import forms
from django.utils.text import format_lazy, slugify
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from summarization.common.edits import EditsOnlyForm
from summarization.common.options import options_from
from summarization.common.web import EncodingField, FilesField, LanguageField
from summarization.llm.endpoint import EFFORT, Endpoint
from summarization.methods import METHODS, has_merges, reads_whole_book, usual_merge_size
from summarization.methods.prompt_files import MAX_PROMPT
from summarization.methods.recipe import SystemOptions
from summarization.models import Book, Provider, Run, System, method_choices
from summarization.providers import look_up
from summarization.resuming import other_models_for
from summarization.systems import define_system, model_in_a_name
from summarization.text.decoding import MAX_FILE_BYTES, MEGABYTE

MAX_GRID = 48
_BUDGET_HELP = _(
    "The limit for each system, including what it has already spent. "
    "The run stops before a call that could exceed it. If empty, any earlier budget still applies."
)


def budget_field(help_text: Any = _BUDGET_HELP) -> forms.FloatField:
    return forms.FloatField(label=_("Budget in $"), required=False, min_value=0, help_text=help_text)


def effort_field() -> forms.RegexField:
    return forms.RegexField(
        EFFORT,
        label=_("Reasoning effort"),
        required=False,
        strip=True,
        help_text=_(
            "How much the model thinks, such as low or high. The levels vary by model. If empty, its default is used."
        ),
        error_messages={"invalid": _("Give one word in lower case, such as low.")},
    )


def batch_api_field() -> forms.BooleanField:
    return forms.BooleanField(
        label=_("Use the batch API, at half the price"),
        required=False,
        help_text=_("Each round of calls may take up to 24 hours. The estimate says how many rounds there are."),
    )


class BookUploadForm(forms.Form):
    uploads = FilesField(
        label=_("Book files"),
        help_text=format_lazy(
            _(
                "Text, Markdown, HTML, DOCX, EPUB, PDF, a zip of one book’s chapter files, or JSON like {example}. "
                "Up to {limit} MB at a time."
            ),
            example=format_lazy("{{{}}}", _("“book”: “text”")),
            limit=MAX_FILE_BYTES // MEGABYTE,
        ),
    )
    encoding = EncodingField()


class ProviderForm(EditsOnlyForm):
    class Meta:
        model = Provider
        fields = [
            "kind",
            "model",
            "base_url",
            "key_variable",
            "context_window",
            "concurrency",
            "input_price",
            "cached_price",
            "output_price",
        ]
        labels = {
            "model": _("Model"),
            "key_variable": _("Key variable"),
            "context_window": _("Context window"),
            "concurrency": _("Calls at once"),
        }
        help_texts = {
            "model": _("The model’s name, spelled exactly as in the provider’s API."),
            "base_url": _(
                "Leave this empty for OpenAI or Anthropic. "
                "For another server, give its address, such as http://127.0.0.1:8080/v1."
            ),
            "key_variable": _(
                "The name of the environment variable that has the API key, not the key itself. "
                "If empty, OpenAI gets OPENAI_API_KEY, Anthropic gets ANTHROPIC_API_KEY, and other servers get no key."
            ),
            "context_window": _(
                "The most tokens that fit in one call. If empty, Plothole asks the server. "
                "OpenAI does not report it, so fill it in for OpenAI’s models."
            ),
            "concurrency": _("The most calls that go to this address at the same time, from all runs together."),
            "input_price": _("Prices are optional. Cost estimates and budgets need the input and output prices."),
            "cached_price": _("In $ per million tokens. If empty, the input price is used."),
            "output_price": _("In $ per million tokens."),
        }

    def clean_base_url(self) -> str:
        return self.cleaned_data["base_url"].rstrip("/")


class PromptForm(forms.Form):
    template = forms.CharField(
        label=_("Template"),
        widget=forms.Textarea({"rows": 18, "class": "code"}),
        required=False,
        max_length=MAX_PROMPT,
        help_text=_("To restore the built-in prompt, empty this box and save."),
    )


class ResumeForm(forms.Form):
    budget = budget_field(
        _("The budget includes what the run has spent so far. Leave it empty to resume without a limit.")
    )

    def __init__(self, run: Run, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        own = run.listed_model
        self.initial = {"budget": run.budget, "provider": own}
        if others := other_models_for(run):
            offered = Provider.objects.filter(pk__in=[provider.pk for provider in [own, *others] if provider])
            as_it_is = None if own else run.endpoint["model"]  # it was given with a command
            field = forms.ModelChoiceField(offered, label=_("Model"), required=False, empty_label=as_it_is)
            self.fields = {"provider": field, **self.fields}


class BooksField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, book: Any) -> str:
        if book.is_sample:
            return gettext("{book} (sample)").format(book=book)
        return f"{book} ({book.study_slug})" if book.study_slug else str(book)


class SummarizeForm(forms.Form):
    books = BooksField(
        Book.objects.filter(content__isnull=False), label=_("Books"), widget=forms.CheckboxSelectMultiple
    )
    methods = forms.MultipleChoiceField(
        label=_("Methods"),
        choices=lambda: [(name, label) for name, label in method_choices() if name in METHODS],
        initial=["hierarchical", "incremental"],
        widget=forms.CheckboxSelectMultiple,
    )
    providers = forms.ModelMultipleChoiceField(
        Provider.objects.all(), label=_("Models"), widget=forms.CheckboxSelectMultiple
    )
    chunk_sizes = forms.RegexField(
        r"\A\d{1,8}([, ]+\d{1,8})*\Z",
        label=_("Chunk sizes"),
        initial="2048",
        help_text=_(
            "A book is split into chunks of this many tokens. "
            "Give several sizes, like 2048, 4096, to make a system for each."
        ),
        error_messages={"invalid": _("Give whole numbers, with commas between them.")},
    )
    merge_size = forms.IntegerField(
        label=_("Merge size"),
        required=False,
        min_value=256,
        max_value=100_000_000,
        help_text=_(
            "For hierarchical merging: the most tokens in one merge call, including its reply. "
            "If empty, it is 8,192, as in the BooookScore paper."
        ),
    )
    summary_tokens = forms.IntegerField(label=_("Summary limit in tokens"), initial=900, min_value=1, max_value=30_000)
    temperature = forms.FloatField(
        label=_("Temperature"),
        required=False,
        min_value=0,
        max_value=2,
        help_text=_("The BooookScore paper used 0.5. If empty, the model’s default is used."),
    )
    effort = effort_field()
    language = LanguageField(
        label=_("Language"),
        required=False,
        help_text=_("The language of the summaries, as a code such as ko. If empty, each book’s own language is used."),
    )
    clean_up = forms.BooleanField(
        label=_("Add a last call that removes traces of the summarizing process"), required=False
    )
    name = forms.CharField(
        label=_("System name"),
        required=False,
        max_length=100,
        help_text=_(
            "If empty, each system is named after its model, chunk size and method. "
            "If you make several systems, their names start with this."
        ),
    )
    budget = budget_field()
    batch_api = batch_api_field()

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.errors:
            sizes = dict.fromkeys(map(int, data["chunk_sizes"].replace(",", " ").split()))
            grid = product(data["providers"], sizes, data["methods"])
            chunked = ((provider, "" if reads_whole_book(method) else size, method) for provider, size, method in grid)
            data["grid"] = list(dict.fromkeys(chunked))
            if len(data["grid"]) > MAX_GRID:
                message = gettext("These choices make {count} systems; the limit is {limit} at once.")
                raise forms.ValidationError(message.format(count=len(data["grid"]), limit=MAX_GRID))
        return data

    def systems(self) -> list[tuple[System, Endpoint]]:
        data = self.cleaned_data
        defined: dict[str, tuple[System, Endpoint]] = {}
        endpoints = {provider: look_up(provider.endpoint) for provider in data["providers"]}
        for provider, size, method in data["grid"]:
            merges = f"merge {data['merge_size']}" if data["merge_size"] and has_merges(method) else ""
            model, suffix = model_in_a_name(provider.model), METHODS[method].NAME_SUFFIX
            parts = data["name"], model, str(size), suffix, merges, data["effort"], data["language"]
            name = slugify(" ".join(parts), allow_unicode=True)
            if data["name"] and len(data["grid"]) == 1:
                name = data["name"]
            elif name in defined:  # the same model at two addresses
                name += f"-{provider.pk}"
            options = options_from(SystemOptions, data, chunk_size=size or 0)
            defined[name] = define_system(name, method, endpoints[provider], options), endpoints[provider]
        return list(defined.values())


def settings_like(run: Run) -> dict[str, Any]:
    """The initial values of `SummarizeForm` for a new system with the settings of this run's."""
    assert run.system is not None
    system, provider = run.system, run.listed_model
    names = (f"{system.name[:90]}-{number}" for number in count(2))
    initial = system.settings | {
        "books": run.arguments["books"],
        "methods": [system.method],
        "providers": [provider] if provider else [],
        "chunk_sizes": system.settings["chunk_size"],
        "name": next(name for name in names if not System.objects.filter(name=name).exists()),
        "budget": run.budget,
        "batch_api": run.batching is not None,
    }
    merge_size = initial.get("merge_size") or 0
    is_too_large = provider and provider.context_window and merge_size > provider.context_window
    if is_too_large or merge_size == usual_merge_size(Endpoint(**run.endpoint)):
        initial["merge_size"] = None
    return initial
