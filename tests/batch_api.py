"""Both providers' batch APIs, for the loopback model server. Requests are done, and billed, when a batch ends."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime


@dataclass
class Batch:
    id: str
    api: str
    requests: dict
    metadata: dict | None = None
    created: float = field(default_factory=time.time)
    looks: int = 0
    ending: str = ""
    results: dict = field(default_factory=dict)


class BatchApi:
    def __init__(self, server):
        self.server, self.all, self.files = server, [], {}
        self.looks_needed = 2
        self.endings = []  # for the next batches: "expired", or "failed"
        self.submissions = []  # for the next ones: "lost" after it is taken, "dropped" before, or "busy"
        self.forgotten = set()  # the ids of batches that it no longer knows
        self.file_names = {}
        self.uploads = []  # for the next files: "lost" after it is taken
        self.deleted = []  # file ids
        self.most_queued = None  # requests in one batch
        self.results_host = None
        self.on_submit = lambda: None
        self.lock = threading.Lock()

    def handle(self, method, path, data):
        """The status and body, or None to drop the connection."""
        with self.lock:
            if (method, path) == ("GET", "/v1/files"):
                return 200, {"data": [{"id": key, "filename": name} for key, name in self.file_names.items()]}
            if path == "/v1/files":
                self.files[name := f"file-{len(self.files)}"] = re.findall(rb'^\{"custom_id".*\}', data, re.M)
                self.file_names[name] = re.search(rb'filename="(.*?)"', data)[1].decode()
                return None if self.uploads and self.uploads.pop(0) == "lost" else (200, {"id": name})
            if method == "DELETE":
                self.deleted.append(path.rpartition("/")[2])
                return 200, {"id": self.deleted[-1], "deleted": True}
            if found := re.fullmatch(r"/v1/files/(batch\d+)-(\w+)/content", path):
                return 200, self._openai_lines(self._named(found[1]), succeeded=found[2] == "output")
            found = re.fullmatch(r"/v1(/messages)?/batches(?:/(\w+)(?:/(\w+))?)?", path)
            if not found:
                return 404, {"error": {"message": "No such path."}}
            api, name, action = "anthropic" if found[1] else "openai", found[2], found[3]
            if not name and method == "POST":
                return self._create(api, json.loads(data))
            if not name:
                return 200, {"data": [self._look(batch) for batch in self.all[::-1]], "has_more": False}
            if name in self.forgotten:
                return 404, {"error": {"message": "No such batch."}}
            batch = self._named(name)
            if action == "results":
                return 200, self._anthropic_lines(batch)
            if action == "cancel" and not batch.ending:
                self._end(batch, "cancelled")
            return 200, self._look(batch)

    def finish_all(self):
        """As the provider does, whether or not anyone asks."""
        with self.lock:
            for batch in self.all:
                if not batch.ending:
                    self._end(batch, "completed")

    def _named(self, name):
        return next(batch for batch in self.all if batch.id == name)

    def _create(self, api, body):
        fate = self.submissions.pop(0) if self.submissions else ""
        if fate in ("dropped", "busy"):
            return None if fate == "dropped" else (429, {"error": {"message": "Slow down."}})
        entries = body.get("requests") or list(map(json.loads, self.files[body["input_file_id"]]))
        requests = {entry["custom_id"]: entry.get("params") or entry["body"] for entry in entries}
        assert len(requests) == len(entries)
        assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in requests)
        self.all.append(Batch(f"batch{len(self.all)}", api, requests, body.get("metadata")))
        self.on_submit()
        return None if fate == "lost" else (200, self._shown(self.all[-1]))

    def _look(self, batch):
        batch.looks += 1
        if self.most_queued and len(batch.requests) > self.most_queued and not batch.ending:
            self._end(batch, "failed")
        if batch.looks >= self.looks_needed and not batch.ending:
            self._end(batch, self.endings.pop(0) if self.endings else "completed")
        return self._shown(batch)

    def _end(self, batch, ending):
        batch.ending = ending
        done = {"completed": len(batch.requests), "failed": 0}.get(ending, len(batch.requests) // 2)
        for name in list(batch.requests)[:done][::-1]:
            reply = self.server.respond(self.server.receive(batch.api, batch.requests[name], {}), share=0.5)
            batch.results[name] = reply

    def _shown(self, batch):
        if batch.api == "openai":
            files = {"output_file_id": f"{batch.id}-output", "error_file_id": f"{batch.id}-error"}
            if batch.ending == "failed":
                files = {"errors": {"data": [{"code": "token_limit_exceeded", "message": "Too many are queued."}]}}
            shown = {"status": batch.ending or "in_progress", "created_at": int(batch.created)}
            return {"id": batch.id, "metadata": batch.metadata} | shown | (files if batch.ending else {})
        results_host = self.results_host or self.server.url
        return {
            "id": batch.id,
            "processing_status": "ended" if batch.ending else "in_progress",
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "request_counts": {"succeeded" if batch.ending else "processing": len(batch.requests)},
            "results_url": f"{results_host}/messages/batches/{batch.id}/results" if batch.ending else None,
        }

    def _openai_lines(self, batch, succeeded):
        lines = []
        for name in reversed(batch.requests):
            reply = batch.results.get(name)
            if bool(reply and reply.status == 200) == succeeded:
                response = reply and {"status_code": reply.status, "body": reply.body}
                lines.append(
                    {"custom_id": name, "response": response, "error": None if reply else {"code": "batch_expired"}}
                )
        return "\n".join(map(json.dumps, lines))

    def _anthropic_lines(self, batch):
        lines = []
        for name in reversed(batch.requests):
            reply, result = batch.results.get(name), {"type": "canceled" if batch.ending == "cancelled" else "expired"}
            if reply and reply.status == 200:
                result = {"type": "succeeded", "message": reply.body}
            elif reply:
                kind = "invalid_request_error" if reply.status == 400 else "api_error"
                result = {"type": "errored", "error": {"type": "error", "error": reply.body["error"] | {"type": kind}}}
            lines.append({"custom_id": name, "result": result})
        return "\n".join(map(json.dumps, lines))
