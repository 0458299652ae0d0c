"""A stand-in for a model's server, with a set number of slots and a set time for each token.

It answers the chats of `--effort thorough` about made-up transcripts, in which each step is said
in the very words of its label.
"""

import json
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.synthetic import RandomTask, random_labels

_STEPS, _CHAT_SENTENCES, _CHARACTERS_A_TOKEN = 10, 3, 4
_STEP = re.compile(r"(?<=Now )\w+ the \w+")
_CHAT = "so anyway my neighbour really likes how this one turned out last summer".split()  # noqa: SIM905


def made_up_transcripts(task: str, count: int) -> Iterator[dict[str, str]]:
    rng = random.Random(task)
    graph, labels = RandomTask.draw(_STEPS, 0, rng), random_labels(_STEPS, rng)
    for _ in range(count):
        sentences = []
        for step in graph.run(rng):
            chat = (" ".join(rng.sample(_CHAT, len(_CHAT))) for _ in range(_CHAT_SENTENCES))
            sentences += [f"Now {labels[step]} with care", *map(str.capitalize, chat)]
        yield {"task": task, "text": ". ".join(sentences) + "."}


def reply_to(request: dict[str, Any]) -> str:
    """By the fields that the reply must have. Lists that may be empty are left so."""
    prompt = request["messages"][-1]["content"]
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    reply: dict[str, Any] = {name: [] for name in fields}
    if "told" in fields:
        lines = re.findall(r"^\[(\d+)\] (.*)", prompt, re.MULTILINE)
        told = [(n, step) for n, line in lines for step in _STEP.findall(line)]
        reply["told"] = [{"words": s, "line": int(n), "step": s.capitalize()} for n, s in told]
        reply |= {"job": "the task", "method": fields["method"]["enum"][0]}
    elif "job" in fields:
        reply = {"job": "the task", "steps": _STEP.findall(prompt)}
    elif "steps" in fields and (outline := re.search(r"\[the task\] (.*)", prompt)):
        reply["steps"] = [{"label": step.capitalize()} for step in outline[1].split("; ")]
    return json.dumps(reply)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, slots: int, token_s: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.busy: list[tuple[float, float]] = []  # When each chat held a slot.
        self._slots, self._token_s = threading.Semaphore(slots), token_s

    def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        text = reply_to(request)
        read = len(request["messages"][-1]["content"]) // _CHARACTERS_A_TOKEN
        written = len(text) // _CHARACTERS_A_TOKEN
        with self._slots:
            began, seconds = time.perf_counter(), (read + written) * self._token_s
            time.sleep(seconds)
            self.busy.append((began, began + seconds))
        return {
            "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": read, "completion_tokens": written},
        }


@contextmanager
def standing_in(slots: int, token_s: float) -> Iterator[StandIn]:
    with StandIn(slots, token_s) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_GET(self) -> None:
        self._send({"data": []})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(self.server.complete(request))

    def _send(self, body: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        """It stays quiet."""
