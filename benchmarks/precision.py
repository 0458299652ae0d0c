"""Speed and fidelity of int8 against float32 on this CPU, in one run.

Usage: python benchmarks/precision.py [MODEL]
"""

import sys
import time
from pathlib import Path

from procedural import Settings, read_sources
from procedural.backends.transformers_model import TransformersModel
from procedural.settings import Runtime
from procedural.steps.prompts import example_prompt

REPLY_TOKENS = 16

name = sys.argv[1] if len(sys.argv) > 1 else Settings().llm
sources = read_sources(Path(__file__).parents[1] / "examples" / "transcripts")[:2]
chats = [example_prompt("repot a houseplant", source.transcript) for source in sources]

seconds, losses = {}, {}
for precision in ("float32", "int8"):
    model = TransformersModel(name, Runtime(precision=precision))
    model.load()
    started = time.perf_counter()
    list(model.generate(chats, REPLY_TOKENS, lambda _: None))
    seconds[precision] = time.perf_counter() - started
    [scored] = model.score("Transcript:\n", [sources[0].transcript])
    losses[precision] = -scored.log_probability / scored.tokens
    del model

print(f"int8 is {seconds['float32'] / seconds['int8']:.1f} times as fast as float32")
print(f"loss per token: {losses['float32']:.3f} in float32, {losses['int8']:.3f} in int8")
