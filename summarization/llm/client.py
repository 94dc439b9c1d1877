"""What the providers' clients share: sending within what the server takes, and catching what it answers."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from summarization.llm.endpoint import Endpoint
from summarization.llm.faults import ErrorReply, classify, retry_after
from summarization.llm.messages import FAULTS, MaybeBilled, Reply, Request, RunStopped, TryAgain
from summarization.llm.profile import ModelProfile
from summarization.text.cleaning import storable
from summarization.text.translation import gettext as _

# Each SDK takes a second to import, so a client's module is loaded when a run needs it.
CLIENTS = {"openai": "openai_chat.OpenAIClient", "anthropic": "anthropic_messages.AnthropicClient"}
NO_KEY = "no-key-needed"  # the SDKs refuse an empty one
TOKENS_PER_TIMEOUT = 8000  # of the cap: a call may take the timeout for each so many


def connect(endpoint: Endpoint, timeout: float, profile: ModelProfile | None = None) -> "Client":
    module, name = CLIENTS[endpoint.kind].split(".")
    client_class = getattr(import_module(f"summarization.llm.{module}"), name)
    return client_class(endpoint, timeout, profile or ModelProfile(endpoint.window))


class Limits(NamedTuple):
    """In tokens, as far as the server states them."""

    window: int | None = None
    output: int | None = None


class ErrorInReply(Exception):
    """An error that came with status 200."""

    def __init__(self, body: Any) -> None:
        code = body.get("code") if isinstance(body, dict) else None
        self.status = code if isinstance(code, int) and code >= 400 else 502
        self.body = body


class Client(ABC):
    sdk: Any  # the SDK's module: both name their errors alike
    api: Any
    # Parameters that a server may reject, and the words by which its error names each.
    optional: dict[str, tuple[str, ...]]
    temperature_parameter = "temperature"

    def __init__(self, endpoint: Endpoint, timeout: float, profile: ModelProfile) -> None:
        self.endpoint, self.timeout, self.profile = endpoint, timeout, profile
        self.key = endpoint.read_key()

    @abstractmethod
    def parameters(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    async def execute(self, parameters: dict[str, Any]) -> Reply: ...

    @abstractmethod
    async def reported_limits(self) -> Limits: ...

    async def stated_limits(self) -> Limits:
        """None are stated by a server that does not answer, or not as expected."""
        try:
            async with self.guarded():
                return await self.reported_limits()
        except FAULTS:
            return Limits()

    def sendable(self, request: Request) -> dict[str, Any]:
        """Within what this server has been found to take."""
        given = {name: value for name, value in self.parameters(request).items() if value is not None}
        return {name: value for name, value in given.items() if name not in self.profile.unsupported}

    def drops_temperature(self, request: Request) -> bool:
        return request.temperature is not None and self.temperature_parameter in self.profile.unsupported

    async def send(self, request: Request) -> Reply:
        is_dropped = self.drops_temperature(request)
        async with self.guarded(self.droppable(request), request.max_tokens):
            reply = await self.execute(self.sendable(request))
        return replace(reply, temperature_refused=is_dropped)

    def droppable(self, request: Request) -> dict[str, tuple[str, ...]]:
        """The optional parameters that the request is sent with."""
        sent = self.sendable(request)
        return {name: signs for name, signs in self.optional.items() if name in sent}

    @asynccontextmanager
    async def guarded(self, optional: Mapping[str, tuple[str, ...]] = {}, cap: int = 0) -> AsyncIterator[None]:
        """Turns what the SDK raises into our faults. One deadline covers it all, as a server can trickle for ever."""
        import httpx2  # which the SDK has loaded by now

        try:
            async with asyncio.timeout(self.timeout * max(1, cap / TOKENS_PER_TIMEOUT)):
                yield
        except self.sdk.APIStatusError as error:
            if error.status_code == 200:  # a stream that broke off
                message = _("The reply broke off ({reason}).")
                raise MaybeBilled(message.format(reason=self.explain(error.body))) from None
            wait = retry_after(error.response.headers)
            raise self.fault(error.status_code, error.body or error.message, optional, cap, wait) from None
        except ErrorInReply as error:
            raise self.fault(error.status, error.body, optional, cap) from None
        except (self.sdk.APIConnectionError, httpx2.TransportError, TimeoutError) as error:
            raise self._connection_fault(error) from None
        except (self.sdk.APIError, ValueError, AttributeError, TypeError, LookupError, AssertionError):
            # The SDKs pass on a 200 of any shape: HTML as a string, `{}` as missing fields.
            raise MaybeBilled(_("The server's answer is not a model's reply. Check the base URL.")) from None

    def fault(
        self, status: int, body: Any, optional: Mapping[str, tuple[str, ...]], cap: int, wait: float | None = None
    ) -> Exception:
        error = ErrorReply(status, json.dumps(body, default=str).lower(), self.explain(body), wait)
        return classify(error, optional, cap, has_key=bool(self.key))

    def explain(self, body: Any) -> str:
        for field in ("error", "message"):
            if isinstance(body, dict):
                body = body.get(field, body)
        # Some servers quote the key that they were sent.
        text = str(body).replace(self.key, "[key]") if self.key else str(body)
        return storable(" ".join(text.split()))[:300]

    def _connection_fault(self, error: Exception) -> Exception:
        import httpx2

        if isinstance(error.__cause__, RunStopped):  # from our own check of the address
            return error.__cause__
        unreachable = _("Could not reach {address}.").format(address=self.endpoint.address)
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return TryAgain(unreachable, affects_all=True)
        if isinstance(error, self.sdk.APITimeoutError | httpx2.TimeoutException | TimeoutError):
            return MaybeBilled(_("The server took too long to answer."))
        broke = _("The connection broke.")
        return MaybeBilled(f"{unreachable} {broke}", affects_all=True)

    async def close(self) -> None:
        await self.api.close()
