"""A Messages API on loopback that plays back a script in place of a model."""

import itertools
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MAIN = "main"


def tool(name, /, **tool_input):
    return {"type": "tool_use", "name": name, "input": tool_input}


class ScriptedApi(ThreadingHTTPServer):
    """`scripts` holds the turns of the main agent, and of each subagent by a word in its prompt.

    A turn is a final text, a `tool(...)`, a list of them, or a function that returns one.
    """

    def __init__(self, scripts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests = {who: [] for who in scripts}
        self.errors = []
        self._turns = {
            who: itertools.chain(s, itertools.repeat("done")) for who, s in scripts.items()
        }
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_turn(self, request):
        if not request.get("tools"):  # a title or another call on the side
            return "ok"
        opening = json.dumps(next(m for m in request["messages"] if m["role"] == "user"))
        who = next((name for name in self._turns if name != MAIN and name in opening), MAIN)
        self.requests[who].append(request)
        turn = next(self._turns[who])
        try:
            return turn() if callable(turn) else turn
        except Exception as error:
            self.errors.append(error)
            return "done"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each reply can stall for 40 ms

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.path.partition("?")[0] != "/v1/messages":
            return self._send("application/json", '{"input_tokens": 100}')
        message = _message(self.server.next_turn(request), request["model"])
        if not request.get("stream"):
            return self._send("application/json", json.dumps(message))
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        return self._send("text/event-stream", "".join(events))

    def do_GET(self):
        self._send("text/plain", "")

    def do_HEAD(self):
        self.do_GET()

    def _send(self, content_type, text):
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _message(turn, model):
    blocks = [
        {"type": "text", "text": block} if isinstance(block, str) else {"id": _id("toolu"), **block}
        for block in (turn if isinstance(turn, list) else [turn])
    ]
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if any("input" in block for block in blocks) else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex[:24]}"


def _events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}
