"""OpenAI's Chat Completions, which local and third-party servers speak too."""

import hashlib
from dataclasses import replace
from typing import Any

import openai

from summarization.llm.client import NO_KEY, Client, ErrorInReply, Limits
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import MaybeBilled, Outcome, Reply, Request
from summarization.llm.profile import ModelProfile
from summarization.llm.transport import Route
from summarization.text.translation import gettext as _

PROVIDERS_URL = "https://api.openai.com/v1"
_BREAKPOINT = "prompt_cache_breakpoint"


class OpenAIClient(Client):
    sdk = openai
    optional = {
        "temperature": ("temperature",),
        "response_format": ("response_format", "json_schema"),
        "prompt_cache_key": ("prompt_cache_key",),
        "prompt_cache_options": ("prompt_cache_options",),
        "store": ("store",),
        "max_tokens": ("max_tokens",),
        "max_completion_tokens": ("max_completion_tokens",),
    }

    def __init__(self, endpoint: Endpoint, timeout: float, profile: ModelProfile) -> None:
        super().__init__(endpoint, timeout, profile)
        key = self.key or NO_KEY
        url = endpoint.base_url or PROVIDERS_URL
        route = Route(url, PROVIDERS_URL, "OPENAI_BASE_URL", ("authorization", f"Bearer {key}"))
        self.api = openai.AsyncOpenAI(
            api_key=key,
            base_url=url,
            http_client=route.http_client(openai),
            timeout=openai.Timeout(None, connect=10),  # `guarded` sets the deadline
            max_retries=0,
        )

    def parameters(self, request: Request) -> dict[str, Any]:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        # Ollama ignores the newer name without a word, so another server gets both.
        needs_old_name = self.endpoint.base_url or "max_completion_tokens" in self.profile.unsupported
        cached = request.cached_text
        # Unless it is told not to, OpenAI writes every prompt to its cache, at a surcharge.
        chooses_what_to_cache = not cached or _BREAKPOINT not in self.profile.unsupported
        return {
            "model": self.endpoint.model,
            "messages": [{"role": "user", "content": self._content(request)}],
            "max_completion_tokens": request.max_tokens,
            "max_tokens": request.max_tokens if needs_old_name else None,
            "temperature": request.temperature,
            "reasoning_effort": request.effort or None,
            "response_format": {"type": "json_schema", "json_schema": schema} if request.schema else None,
            "prompt_cache_key": hashlib.sha256(cached[0].encode()).hexdigest()[:32] if cached else None,
            "prompt_cache_options": {"mode": "explicit"} if chooses_what_to_cache else None,
            "store": False,  # a project can be set to keep completions
        }

    def droppable(self, request: Request) -> dict[str, tuple[str, ...]]:
        found = super().droppable(request)
        if self.profile.unsupported & {"max_tokens", "max_completion_tokens"}:  # one of the two must stay
            found = {name: signs for name, signs in found.items() if not name.startswith("max_")}
        if isinstance(self._content(request), list):
            found[_BREAKPOINT] = (_BREAKPOINT, "content")
        return found

    async def execute(self, parameters: dict[str, Any]) -> Reply:
        completion = await self.api.chat.completions.create(**parameters)
        return self.read(completion.to_dict(warnings=False))

    def read(self, completion: dict[str, Any]) -> Reply:
        if completion.get("error") and not completion.get("choices"):
            raise ErrorInReply(completion["error"])
        choice, usage = completion["choices"][0], _usage(completion.get("usage") or {})
        finish = str(choice.get("finish_reason"))
        if finish == "error" or choice.get("error"):
            reason = self.explain(choice.get("error") or _("no reason given"))
            fault = MaybeBilled(_("The reply broke off ({reason}).").format(reason=reason))
            fault.usage = usage if usage.input_tokens else None
            raise fault
        if finish.startswith("content_filter"):
            return replace(usage, text=(choice.get("message") or {}).get("refusal") or "", outcome=Outcome.REFUSED)
        message = choice["message"]
        if message.get("refusal"):
            return replace(usage, text=message["refusal"].strip(), outcome=Outcome.REFUSED)
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        return replace(usage, text=content.strip(), outcome=Outcome.CUT_OFF if "length" in finish else Outcome.OK)

    async def reported_limits(self) -> Limits:
        """OpenAI states none. llama.cpp, vLLM and OpenRouter each have their own words."""
        listed = (await self.api.models.list()).data
        models = {model.id: model.to_dict(warnings=False) for model in listed}
        model = models.get(self.endpoint.model, {})
        if not model and len(models) == 1:  # llama.cpp serves its one model under any name
            (only,) = models.values()
            model = {"meta": only.get("meta")}
        window = (model.get("meta") or {}).get("n_ctx") or model.get("max_model_len") or model.get("context_length")
        output = (model.get("top_provider") or {}).get("max_completion_tokens")
        return Limits(int(window or 0) or None, int(output or 0) or None)

    def _content(self, request: Request) -> str | list[dict[str, Any]]:
        if not request.cached_text or _BREAKPOINT in self.profile.unsupported:
            return request.text
        shared = [{"type": "text", "text": part, _BREAKPOINT: {"mode": "explicit"}} for part in request.cached_text]
        return [*shared, {"type": "text", "text": request.uncached_text}]


def _usage(usage: dict[str, Any]) -> Reply:
    read, written = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    details = usage.get("prompt_tokens_details") or {}
    return Reply(
        "",
        input_tokens=read,
        output_tokens=max(written, int(usage.get("total_tokens") or 0) - read),  # Gemini's thinking is only there
        cached_tokens=int(details.get("cached_tokens") or 0),
        cache_write_tokens=int(details.get("cache_write_tokens") or usage.get("cache_write_tokens") or 0),
    )
