"""OpenAI's Chat Completions, which local and third-party servers speak too."""

import hashlib
from typing import Any

import openai

from summarization.llm.client import NO_KEY, Client
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request


class OpenAIClient(Client):
    sdk = openai
    optional = {
        "temperature": ("temperature",),
        "response_format": ("response_format", "json_schema"),
        "prompt_cache_key": ("prompt_cache_key",),
        "max_completion_tokens": ("max_completion_tokens",),
    }

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        super().__init__(endpoint)
        self.api = openai.AsyncOpenAI(
            api_key=self.key or NO_KEY,
            base_url=endpoint.base_url or None,
            timeout=openai.Timeout(timeout, connect=10),
            max_retries=0,
        )

    def parameters(self, request: Request) -> dict[str, Any]:
        cap = "max_tokens" if "max_completion_tokens" in self.unsupported else "max_completion_tokens"
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        return {
            "model": self.endpoint.model,
            "messages": [{"role": "user", "content": request.text}],
            cap: request.max_tokens,
            "temperature": request.temperature,
            "response_format": {"type": "json_schema", "json_schema": schema} if request.schema else None,
            "prompt_cache_key": hashlib.sha256(request.shared[0].encode()).hexdigest()[:32] if request.shared else None,
        }

    async def execute(self, parameters: dict[str, Any]) -> Reply:
        completion = await self.api.chat.completions.create(**parameters)
        choice, usage = completion.choices[0], completion.usage
        outcome = Outcome.CUT_OFF if choice.finish_reason == "length" else Outcome.OK
        if choice.finish_reason == "content_filter" or choice.message.refusal:
            outcome = Outcome.REFUSED
        return Reply(
            text=(choice.message.refusal or choice.message.content or "").strip(),
            outcome=outcome,
            input_tokens=int(getattr(usage, "prompt_tokens", 0) or 0),
            output_tokens=int(getattr(usage, "completion_tokens", 0) or 0),
            cached_tokens=int(getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0) or 0),
        )

    async def reported_window(self) -> int | None:
        """OpenAI states none; llama.cpp does."""
        try:
            models = (await self.api.models.list()).data
            return next(int(model.meta["n_ctx"]) for model in models if model.id == self.endpoint.model)
        except (openai.APIError, ValueError, AttributeError, TypeError, LookupError, StopIteration):
            return None
