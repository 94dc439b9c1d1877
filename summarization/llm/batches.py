"""The providers' batch APIs. Neither takes an idempotency key, so each has a way to find a batch again."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from summarization.llm.client import Client, ErrorInReply
from summarization.llm.messages import CallFailed, MaybeBilled, MaybeTooLarge, Reply, Request, TryAgain
from summarization.text.translation import gettext as _

MOST_REQUESTS = 50_000
MOST_BYTES = 150_000_000
_CLOCK_SLACK = timedelta(hours=1)  # between our clock and the provider's
_ANTHROPIC_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}

Requests = Mapping[str, Request]  # by custom id


class Ending(NamedTuple):
    """What came of a batch. A request that is missing was not done, and is not billed."""

    results: dict[str, Reply | Exception]
    rejection: str = ""  # why the provider would not take the batch at all
    files: Sequence[str] = ()  # that the provider keeps until they are deleted


class Batches(ABC):
    def __init__(self, client: Client) -> None:
        self.client: Any = client

    @abstractmethod
    async def submit(self, token: str, requests: Requests, file_id: str) -> str:
        """The provider's id. Each custom id begins with the token."""

    @abstractmethod
    async def find(self, token: str, count: int, since: datetime, known: Container[str]) -> str | None:
        """The id of a batch whose submission went unanswered, or None. It raises `TryAgain` if it cannot yet tell."""

    @abstractmethod
    async def collect(self, remote_id: str, requests: Requests, *, cancel: bool) -> Ending | None:
        """None while the batch is under way."""

    def _fault(self, request: Request, status: int, body: Any) -> Exception:
        fault = self.client.fault(status, body, self.client.droppable(request), request.max_tokens)
        # The test call has tried the cap, and each further guess would cost a round.
        return CallFailed(str(fault)) if isinstance(fault, MaybeTooLarge) else fault


class OpenAIBatches(Batches):
    path = "/v1/chat/completions"

    async def upload(self, name: str, requests: Requests) -> str:
        """The id of the file that `submit` takes."""
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": self.path, "body": self.client.sendable(request)})
            for key, request in requests.items()
        )
        content = "\n".join(lines).encode()
        return _id_of(await self.client.api.files.create(file=(name, content), purpose="batch"))

    async def find_file(self, name: str) -> str | None:
        async for file in self.client.api.files.list(purpose="batch"):
            if file.filename == name:
                return file.id
        return None

    async def delete(self, file_id: str) -> None:
        await self.client.api.files.delete(file_id)

    async def submit(self, token: str, requests: Requests, file_id: str) -> str:
        details = {"endpoint": self.path, "completion_window": "24h", "metadata": {"plothole": token}}
        return _id_of(await self.client.api.batches.create(input_file_id=file_id, **details))

    async def find(self, token: str, count: int, since: datetime, known: Container[str]) -> str | None:
        async for batch in self.client.api.batches.list(limit=100):
            if (batch.metadata or {}).get("plothole") == token:
                return batch.id
            if batch.created_at < (since - _CLOCK_SLACK).timestamp():  # the newest come first
                break
        return None

    async def collect(self, remote_id: str, requests: Requests, *, cancel: bool) -> Ending | None:
        api = self.client.api
        batch = await api.batches.retrieve(remote_id)
        if cancel and batch.status in ("validating", "in_progress"):
            batch = await api.batches.cancel(remote_id)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        results = {}
        result_files = list(filter(None, (batch.output_file_id, batch.error_file_id)))
        for file_id in result_files:
            content = await api.files.content(file_id)
            for line in _json_lines(content.content):
                if (name := line["custom_id"]) in requests:
                    results[name] = self._result(requests[name], line)
        errors = (batch.errors.data or []) if batch.errors else []
        reasons = "; ".join(f"{error.code}: {error.message}" for error in errors) or _("no reason given")
        rejection = self.client.explain(reasons) if batch.status == "failed" else ""
        return Ending(results, rejection, [*result_files, *filter(None, [batch.input_file_id])])

    def _result(self, request: Request, line: dict[str, Any]) -> Reply | Exception:
        response = line.get("response")
        if not response:
            message = _("The batch did not complete this call ({reason}).")
            return TryAgain(message.format(reason=self.client.explain(line)))
        if response["status_code"] != 200:
            return self._fault(request, response["status_code"], response.get("body"))
        try:
            return self.client.read(response["body"])
        except ErrorInReply as error:
            return self._fault(request, error.status, error.body)
        except MaybeBilled as fault:
            return fault
        except (ValueError, AttributeError, TypeError, LookupError):
            return MaybeBilled(_("The batch’s answer is not a model’s reply."))


class AnthropicBatches(Batches):
    async def submit(self, token: str, requests: Requests, file_id: str) -> str:
        entries = []
        for name, request in requests.items():
            parameters = self.client.sendable(request)
            extra = parameters.pop("extra_body", {})
            entries.append({"custom_id": name, "params": parameters | extra})
        return _id_of(await self.client.api.messages.batches.create(requests=entries))

    async def find(self, token: str, count: int, since: datetime, known: Container[str]) -> str | None:
        """A batch has no metadata. Its size hints at it, and its results tell once it has ended."""
        batches, is_undecided = self.client.api.messages.batches, False
        async for batch in batches.list(limit=100):
            if batch.created_at < since - _CLOCK_SLACK:
                break
            if batch.id in known or sum(batch.request_counts.to_dict().values()) not in (0, count):
                continue
            if batch.processing_status != "ended":
                is_undecided = True
            elif any(name.startswith(token) for name in await self._results(batch.id)):
                return batch.id
        if is_undecided:
            raise TryAgain(_("A batch that may belong to this run is still in progress."))
        return None

    async def collect(self, remote_id: str, requests: Requests, *, cancel: bool) -> Ending | None:
        batches = self.client.api.messages.batches
        batch = await batches.retrieve(remote_id)
        if cancel and batch.processing_status == "in_progress":
            batch = await batches.cancel(remote_id)
        if batch.processing_status != "ended":
            return None
        results = await self._results(remote_id)
        return Ending({name: self._result(requests[name], results[name]) for name in requests if name in results})

    async def _results(self, remote_id: str) -> dict[str, Any]:
        """By custom id. The SDK's own method would take the key to whatever host the batch's `results_url` names."""
        content = await self.client.api.get(f"/v1/messages/batches/{remote_id}/results", cast_to=bytes)
        return {line["custom_id"]: line["result"] for line in _json_lines(content)}

    def _result(self, request: Request, result: dict[str, Any]) -> Reply | Exception:
        if result["type"] == "succeeded":
            return self.client.read(self.client.sdk.types.Message.construct(**result["message"]))
        if result["type"] != "errored":
            return TryAgain(_("The batch did not complete this call ({reason}).").format(reason=result["type"]))
        body = result["error"]
        return self._fault(request, _ANTHROPIC_STATUSES.get(body.get("error", body).get("type"), 500), body)


BATCHES: dict[str, type[OpenAIBatches | AnthropicBatches]] = {"openai": OpenAIBatches, "anthropic": AnthropicBatches}


def _json_lines(content: bytes) -> list[Any]:
    return [json.loads(line) for line in content.split(b"\n") if line.strip()]


def _id_of(batch: Any) -> str:
    if not batch.id:
        raise MaybeBilled(_("The server’s answer is not a batch."))
    return batch.id
