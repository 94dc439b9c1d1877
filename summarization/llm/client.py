"""What the providers' clients share: sorting errors into those that pass, fail one request, or stop a run."""

import json
import math
from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any

from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import CallFailed, Reply, Request, RunStopped, TimedOut, TryAgain, Unsupported
from summarization.text.cleaning import storable

# Each SDK takes a second to import, so a client's module is loaded when a run needs it.
CLIENTS = {"openai": "openai_chat.OpenAIClient", "anthropic": "anthropic_messages.AnthropicClient"}
NO_KEY = "no-key-needed"  # the SDKs refuse an empty one
_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "spend_limit_exceeded",
    "enforced_spend_limit_reached",
    "credit balance is too low",
)
_TOO_LONG = ("exceed_context_size", "context_length_exceeded", "prompt is too long", "maximum context length")


def connect(endpoint: Endpoint, timeout: float) -> "Client":
    module, name = CLIENTS[endpoint.kind].split(".")
    return getattr(import_module(f"summarization.llm.{module}"), name)(endpoint, timeout)


class Client(ABC):
    sdk: Any  # the SDK's module: both name their errors alike
    api: Any
    # Parameters that a server may reject, and the words by which its error names each.
    optional: dict[str, tuple[str, ...]]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.key = endpoint.read_key()
        self.unsupported: set[str] = set()

    @abstractmethod
    def parameters(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    async def execute(self, parameters: dict[str, Any]) -> Reply: ...

    @abstractmethod
    async def reported_window(self) -> int | None:
        """The context window that the server states, if it does."""

    async def send(self, request: Request) -> Reply:
        parameters = {
            name: value
            for name, value in self.parameters(request).items()
            if value is not None and name not in self.unsupported
        }
        try:
            return await self.execute(parameters)
        except self.sdk.APIStatusError as error:
            raise self._classify(error, parameters) from None
        except self.sdk.APITimeoutError:
            raise TimedOut("The server took too long to answer.") from None
        except self.sdk.APIConnectionError:
            raise TryAgain(f"Could not reach {self.endpoint.address}.", affects_all=True) from None
        except (self.sdk.APIError, ValueError, AttributeError, TypeError, LookupError):
            # The SDKs pass on a 200 of any shape: HTML as a string, `{}` as missing fields.
            raise TryAgain("The server's answer is not a model's reply. Check the base URL.") from None

    async def close(self) -> None:
        await self.api.close()

    def _classify(self, error: Any, parameters: dict[str, Any]) -> Exception:
        status = error.status_code
        body = json.dumps(error.body, default=str).lower()
        detail = f"{status}: {self._explanation(error)}"
        if status == 402 or any(sign in body for sign in _NO_CREDIT):
            return RunStopped(f"The account is out of credit ({detail}).")
        if status in (401, 403):
            advice = "" if self.key else " No key was sent: name the key variable to send one to this address."
            return RunStopped(f"The server rejected the API key ({detail}).{advice}")
        if status in (404, 405):
            return RunStopped(f"The server knows no such model or address ({detail}).")
        if any(sign in body for sign in _TOO_LONG):
            return CallFailed(f"The request is too long for the model; set a smaller context window ({detail}).")
        if status in (408, 409, 429) or status >= 500:
            wait = _retry_after(error.response.headers)
            return TryAgain(f"The server is busy or failing ({detail}).", wait=wait, affects_all=status == 429)
        for name, signs in self.optional.items():
            if name in parameters and any(sign in body for sign in signs):
                return Unsupported(f"The server rejects a parameter ({detail}).", name)
        return CallFailed(f"The server rejected the request ({detail}).")

    def _explanation(self, error: Any) -> str:
        found = error.body
        for field in ("error", "message"):
            if isinstance(found, dict):
                found = found.get(field, found)
        # Some servers quote the key that they were sent.
        text = str(found or error.message)
        return storable(" ".join((text.replace(self.key, "[key]") if self.key else text).split()))[:300]


def _retry_after(headers: Any) -> float | None:
    try:
        seconds = float(headers["retry-after"])
    except (KeyError, ValueError):
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
