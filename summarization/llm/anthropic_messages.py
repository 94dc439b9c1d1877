"""Anthropic's Messages API. It never streams: an explicit timeout lifts the SDK's limit on long replies."""

from typing import Any

import anthropic

from summarization.llm.client import NO_KEY, Client
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request

_OUTCOMES = {"end_turn": Outcome.OK, "stop_sequence": Outcome.OK, "refusal": Outcome.REFUSED}


class AnthropicClient(Client):
    sdk = anthropic
    optional = {"extra_body": ("temperature",), "output_config": ("output_config", "output format", "json_schema")}

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        super().__init__(endpoint)
        self.api = anthropic.AsyncAnthropic(
            api_key=self.key or NO_KEY,
            base_url=endpoint.base_url.removesuffix("/v1") or None,  # the SDK adds it
            timeout=anthropic.Timeout(timeout, connect=10),
            max_retries=0,
        )

    def parameters(self, request: Request) -> dict[str, Any]:
        cached = [{"type": "text", "text": part, "cache_control": {"type": "ephemeral"}} for part in request.shared]
        content = [*cached, {"type": "text", "text": request.prompt}]
        return {
            "model": self.endpoint.model,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": request.max_tokens,
            # The SDK no longer has a parameter for it.
            "extra_body": None if request.temperature is None else {"temperature": request.temperature},
            "output_config": {"format": {"type": "json_schema", "schema": request.schema}} if request.schema else None,
        }

    async def execute(self, parameters: dict[str, Any]) -> Reply:
        message = await self.api.messages.create(**parameters)
        fresh, cached, written, output = (
            int(getattr(message.usage, f"{kind}_tokens", 0) or 0)
            for kind in ("input", "cache_read_input", "cache_creation_input", "output")
        )
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text").strip(),
            # Any other reason, and none, means that the model did not get to finish.
            outcome=_OUTCOMES.get(message.stop_reason, Outcome.CUT_OFF),
            input_tokens=fresh + cached + written,
            output_tokens=output,
            cached_tokens=cached,
            cache_write_tokens=written,
        )

    async def reported_window(self) -> int | None:
        try:
            return int((await self.api.models.retrieve(self.endpoint.model)).max_input_tokens)
        except (anthropic.APIError, ValueError, AttributeError, TypeError):
            return None
