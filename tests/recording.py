"""A large model's replies on the example of a blocked sink.

`python tests/recording.py MODEL URL` records them from an OpenAI-compatible server.
"""

import json
import sys
import tempfile
from pathlib import Path

from procedural import Settings, build, read_sources
from procedural.backends.server_model import ServerModel
from procedural.core.hashing import digest
from procedural.core.settings import Runtime

SINK = Path(__file__).parents[1] / "examples" / "sink"
SINK_TASK = "unclog a sink"
RECORDED = Path(__file__).parent / "recorded" / "sink.jsonl"


def sink_sources():
    return read_sources(SINK / "captions")


def recorded_replies():
    """By the digest of the prompt."""
    records = map(json.loads, RECORDED.read_text(encoding="utf-8").splitlines())
    return {record["prompt"]: record["reply"] for record in records}


class Recorder:
    def __init__(self, name, url):
        self._model = ServerModel(name, url, Runtime(timeout_s=3600))
        self.replies = {}

    def generate(self, chats, *, max_tokens, schema):
        prompts = [(prompt["content"],) for [prompt] in chats]
        replies = dict(self._model.generate(prompts, max_tokens, lambda _: None, schema))
        for at, [prompt] in enumerate(prompts):
            self.replies[digest(prompt)] = replies[at].text
            yield replies[at].text


if __name__ == "__main__":
    recorder = Recorder(*sys.argv[1:])
    with tempfile.TemporaryDirectory() as cache:
        build(sink_sources(), task=SINK_TASK, settings=Settings(cache=cache), llm=recorder)
    lines = (json.dumps({"prompt": p, "reply": r}) + "\n" for p, r in recorder.replies.items())
    RECORDED.write_text("".join(lines), encoding="utf-8")
