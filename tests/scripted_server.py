"""An OpenAI-compatible server on loopback that says what a test tells it to, faults included."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish="stop"):
    message = {"role": "assistant", "content": text}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}


def failure(status, message="failed"):
    return status, {"error": {"message": message}}


def listed_imperatives(prompt):
    """A crude summariser: the transcript's sentences whose second word is an article."""
    transcript = prompt.rpartition("\n\n")[0].rpartition("Transcript:\n")[2]
    steps = re.findall(r"(?:^|(?<=\. ))[A-Z]\w+ (?:an?|the) [^.\n]*", transcript)
    return "\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1))


def imperatives(prompt):
    return completion(listed_imperatives(prompt) or "-")


class ScriptedServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.chat = imperatives
        self.complete = lambda request: failure(404)
        self.embed = lambda texts: failure(404)
        self.models = [{"id": "scripted"}]
        self.prompts = []
        self.requests = []
        self.keys = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has timed out is no longer there to answer."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"data": self.server.models})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        self.server.requests.append(request)
        if self.path == "/v1/chat/completions":
            self.server.prompts.append(prompt := request["messages"][-1]["content"])
            self._send(*self.server.chat(prompt))
        elif self.path == "/v1/embeddings":
            self._send(*self.server.embed(request["input"]))
        else:
            self._send(*self.server.complete(request))

    def _send(self, status, body):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "10")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
