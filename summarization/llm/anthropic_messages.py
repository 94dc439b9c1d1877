"""Anthropic's Messages API."""

from dataclasses import replace
from typing import Any

import anthropic

from summarization.llm.client import NO_KEY, Client, Limits
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import MaybeBilled, Outcome, Reply, Request
from summarization.llm.profile import ModelProfile
from summarization.llm.transport import Route
from summarization.text.translation import gettext as _

PROVIDERS_URL = "https://api.anthropic.com"
LONGEST_UNSTREAMED = 21_333  # tokens; the SDK asks for a stream above that
_OUTCOMES = {"end_turn": Outcome.OK, "stop_sequence": Outcome.OK, "refusal": Outcome.REFUSED}


class AnthropicClient(Client):
    sdk = anthropic
    optional = {"extra_body": ("temperature",), "output_config": ("output_config", "output format", "json_schema")}
    temperature_parameter = "extra_body"

    def __init__(self, endpoint: Endpoint, timeout: float, profile: ModelProfile) -> None:
        super().__init__(endpoint, timeout, profile)
        key = self.key or NO_KEY
        url = endpoint.base_url.removesuffix("/v1") or PROVIDERS_URL  # the SDK adds the version
        route = Route(url, PROVIDERS_URL, "ANTHROPIC_BASE_URL", ("x-api-key", key))
        self.api = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=url,
            http_client=route.http_client(anthropic),
            timeout=anthropic.Timeout(None, connect=10),  # `guarded` sets the deadline
            max_retries=0,
            open_telemetry=False,
        )

    def parameters(self, request: Request) -> dict[str, Any]:
        marked = {"type": "text", "cache_control": {"type": "ephemeral"}}
        content = [marked | {"text": part} for part in request.cached_text]
        content.append({"type": "text", "text": request.uncached_text})
        return {
            "model": self.endpoint.model,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": request.max_tokens,
            # The SDK no longer has a parameter for it.
            "extra_body": None if request.temperature is None else {"temperature": request.temperature},
            "output_config": {"format": {"type": "json_schema", "schema": request.schema}} if request.schema else None,
        }

    def sendable(self, request: Request) -> dict[str, Any]:
        """The schema shares `output_config` with the effort, and only the schema is optional."""
        parameters = super().sendable(request)
        if request.effort:
            parameters["output_config"] = parameters.get("output_config", {}) | {"effort": request.effort}
        return parameters

    def droppable(self, request: Request) -> dict[str, tuple[str, ...]]:
        return super().droppable(replace(request, effort=""))

    async def execute(self, parameters: dict[str, Any]) -> Reply:
        if parameters["max_tokens"] <= LONGEST_UNSTREAMED:
            return self.read(await self.api.messages.create(**parameters))
        async with self.api.messages.stream(**parameters) as stream:
            message = await stream.get_final_message()
        if message.stop_reason is None:
            raise MaybeBilled(_("The reply broke off before its end."))
        return self.read(message)

    def read(self, message: Any) -> Reply:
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

    async def reported_limits(self) -> Limits:
        model = await self.api.models.retrieve(self.endpoint.model)
        return Limits(int(model.max_input_tokens or 0) or None, int(model.max_tokens or 0) or None)
