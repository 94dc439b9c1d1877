"""A loopback stand-in for OpenAI's and Anthropic's servers. It enforces a window, and fails on request."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.batch_api import BatchApi
from tests.storyteller import tell

MARKER = re.compile(r"MARK\d+")
FILLER = "Then the story goes on. "  # six tokens


@dataclass
class Say:
    """A model's reply. `stop` is "end", "length" or "refusal"."""

    text: str | None
    stop: str = "end"
    input_tokens: int | None = None


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


DROP = Raw(0)
TRICKLE = Raw(1)
LOST = Raw(2)  # the request is answered and billed, but the answer never arrives


def error(status, message="", headers=None, **details):
    return Raw(status, {"type": "error", "error": {"message": message, **details}}, headers or {})


@dataclass
class Seen:
    api: str
    body: dict
    headers: dict
    prompt: str
    began: float
    ended: float = 0.0
    data: bytes = b""  # the body as it was sent

    @property
    def cap(self):
        return self.body.get("max_completion_tokens") or self.body["max_tokens"]


def retell(prompt, sentences=3):
    """Keeps the markers of the text to summarize, in order, but not those of the background."""
    markers = dict.fromkeys(MARKER.findall(re.sub(r"<background>.*?</background>", "", prompt, flags=re.S)))
    return f"{' '.join(markers)} {FILLER * sentences}".strip()


def is_confusing(sentence):
    return "Zed" in sentence or "Unora" in sentence


def verdict(sentence):
    if is_confusing(sentence):
        return {"confusing": True, "questions": "Who is that?", "types": ["entity omission"]}
    return {"confusing": False, "questions": "", "types": []}


def graded_marks(prompt):
    """Zed is a real gap, and rain a faint doubt."""
    tag = "text" if "<text>\n" in prompt else "summary"
    summary, _, after = prompt.rpartition(f"<{tag}>\n")[2].partition(f"\n</{tag}>")
    part = re.search(r"sentences (\d+) to (\d+)", after)
    first, last = map(int, part.groups()) if part else (1, summary.count("\n") + 1)
    marks = []
    for number, line in enumerate(summary.split("\n"), start=1):
        for word, probability in (("Zed", 60), ("Unora", 60), ("rains", 15)):
            if word in line and first <= number <= last:
                marks.append(mark(number, word, probability))
    return marks


def mark(number, quote, probability, **more):
    said = {"quote": quote, "question": "Who is that?", "types": ["entity omission"], "probability": probability}
    return {"sentence_num": number, "other_sentence_num": None} | said | more


def answer(prompt):
    if '"other_sentence_num"' in prompt:
        return json.dumps({"marks": graded_marks(prompt)})
    if "The sentence to judge:\n" in prompt:
        return json.dumps(verdict(prompt.rpartition("The sentence to judge:\n")[2]))
    if "The sentences to judge:\n" in prompt:
        lines = prompt.rpartition("The sentences to judge:\n")[2].split("\n")
        return json.dumps({"verdicts": [{"sentence_num": n, **verdict(line)} for n, line in enumerate(lines, 1)]})
    return tell(prompt) or retell(prompt)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, count_tokens, window=8192):
        super().__init__(("127.0.0.1", 0), Handler)
        self.count_tokens, self.window = count_tokens, window
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.delay = 0.0
        self.script = []  # replies to give first, one for each request
        self.reply = lambda seen: None  # may return a reply, or None for the usual one
        self.seen, self.overflows = [], 0
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        self.billed = []  # input tokens, output tokens and the share of the price
        self.listed = {}  # what the list of models says
        self.states_window = True
        self.thinking = 0  # tokens before each answer, or a function of the request
        self.ratio = 1  # its tokens for each of ours
        self.requests = []  # the method, path and headers of each, of any kind
        self.batches = BatchApi(self)

    def bill(self, input_price, output_price):
        return sum(share * (read * input_price + written * output_price) for read, written, share in self.billed) / 1e6

    def count(self, text):
        return round(self.count_tokens(text) * self.ratio)

    def receive(self, api, body, headers):
        content = body["messages"][0]["content"]
        prompt = content if isinstance(content, str) else "".join(block["text"] for block in content)
        seen = Seen(api, body, headers, prompt, time.monotonic())
        self.seen.append(seen)
        return seen

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # clients are killed on purpose

    def respond(self, seen, share=1):
        tokens = self.count(seen.prompt)
        if tokens + seen.cap > self.window:
            self.overflows += 1
            return error(400, "Too long.", type="exceed_context_size_error")
        with self.lock:
            scripted = self.script.pop(0) if self.script else None
        reply = scripted or self.reply(seen) or answer(seen.prompt)
        time.sleep(max(0, seen.began + self.delay - time.monotonic()))
        if reply is LOST:
            self.billed.append((tokens, min(seen.cap, self.count(answer(seen.prompt))), share))
            return DROP
        if isinstance(reply, Raw):
            return reply
        say = reply if isinstance(reply, Say) else Say(reply)
        thinking = self.thinking(seen) if callable(self.thinking) else self.thinking
        written = thinking + self.count(say.text or "")
        if thinking and written > seen.cap:
            kept = max(0, seen.cap - thinking) * 3
            say, written = Say((say.text or "")[:kept], "length"), seen.cap
        usage = say.input_tokens or tokens, written
        self.billed.append((*usage, share))
        return Raw(200, (_as_openai if seen.api == "openai" else _as_anthropic)(say, *usage))


def _as_openai(say, read, written):
    finish = {"end": "stop", "refusal": "content_filter"}.get(say.stop, say.stop)
    return {
        "choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": say.text}}],
        "usage": {"prompt_tokens": read, "completion_tokens": written},
    }


def _as_anthropic(say, read, written):
    thinking = {"type": "thinking", "thinking": "Let me see.", "signature": ""}
    return {
        "type": "message",
        "content": [thinking, *([{"type": "text", "text": say.text}] if say.text else [])],
        "stop_reason": {"end": "end_turn", "length": "max_tokens"}.get(say.stop, say.stop),
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _as_stream(message):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    events += [
        {"type": "content_block_start", "index": n, "content_block": b} for n, b in enumerate(message["content"])
    ]
    events.append(
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    )
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(200, body, {"Content-Type": "text/event-stream"})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def parse_request(self):
        is_valid = super().parse_request()
        if is_valid:
            headers = {name.lower(): value for name, value in self.headers.items()}
            self.server.requests.append((self.command, self.path, headers))
            self.path = re.sub(r"\Ahttp://[^/]+", "", self.path)  # as a proxy gets it
        return is_valid

    def do_DELETE(self):
        self.send_from_batch_api(b"")

    def do_GET(self):
        if "/models" not in self.path:
            return self.send_from_batch_api(b"")
        window = self.server.window if self.server.states_window else None
        model = {"id": "test-model", "max_input_tokens": window} | (self.server.listed or {"meta": {"n_ctx": window}})
        return self.send(Raw(200, {"data": [model]} if self.path == "/v1/models" else model))

    def do_POST(self):
        server = self.server
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}.get(self.path)
        if api is None:
            return self.send_from_batch_api(data)
        with server.lock:
            seen = server.receive(api, json.loads(data), {k.lower(): v for k, v in self.headers.items()})
            seen.data = data
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        try:
            reply = server.respond(seen)
        finally:
            with server.lock:
                server.at_once -= 1
            seen.ended = time.monotonic()
        return self.send(_as_stream(reply.body) if seen.body.get("stream") and reply.status == 200 else reply)

    def send_from_batch_api(self, data):
        answered = self.server.batches.handle(self.command, self.path.partition("?")[0], data)
        self.send(DROP if answered is None else Raw(*answered))

    def trickle(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
        for _ in range(200):
            self.wfile.write(b" ")
            time.sleep(0.05)

    def send(self, reply):
        if reply is TRICKLE:
            self.trickle()
        if reply is DROP or reply is TRICKLE:
            self.close_connection = True
            return
        data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
