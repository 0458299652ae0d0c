"""Model-written inputs that several test files use."""

from pathlib import Path

import networkx as nx
import numpy as np

from procedural import Source, read_sources
from procedural.backends.neighbours import unit
from procedural.stages.passages import Document, KeyStep, Passage

EXAMPLES = Path(__file__).parents[1] / "examples" / "repot"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

TASK = "post a parcel"
WEIGH, BOX, TAPE, LABEL, COUNTER = STEPS = [
    "Weigh the contents",
    "Fold a cardboard box",
    "Seal the lid with tape",
    "Write the address on a label",
    "Hand the parcel to the clerk",
]
PARCEL_ORDERS = {(a, b) for at, a in enumerate(STEPS) for b in STEPS[at + 1 :]} - {(WEIGH, BOX)}
WITHOUT_LLM = {"llm": "no/such-model", "effort": "normal", "summarize": {"reword": False}}
AWKWARD = [
    "end",
    "Mix 1:2",
    "Mix 1:3",
    'a: b (c) "d" \\N &amp;',
    "</script><b>x",
    "=1+1",
    "蓋を閉める",
]


def parcel_order(number):
    """Weighing and folding come in either order."""
    return STEPS if number % 2 else [BOX, WEIGH, TAPE, LABEL, COUNTER]


def transcript(number, steps=None, asides=None, introduction=(), recap=()):
    """A cue every 10 s. Each step has one, and is followed by its aside or by small talk."""
    lines = [f"Hello there, this is episode {number}.", *introduction]
    for step in parcel_order(number) if steps is None else steps:
        lines += [f"{step}.", (asides or {}).get(step, "My cat is asleep again.")]
    lines += recap
    segments = [{"start": 10 * n, "end": 10 * n + 4, "text": line} for n, line in enumerate(lines)]
    return Source(id=f"video-{number:02}", task=TASK, segments=segments)


def step_lists(*runs):
    return [Source(id=f"list-{n:02}", task=TASK, steps=run) for n, run in enumerate(runs)]


def document(**vectors):
    rows = unit(np.array(list(vectors.values()), dtype=np.float32))
    return Document(tuple(Passage(text, text) for text in vectors), rows)


def key_step(**vectors):
    return KeyStep(tuple(vectors), document(**vectors).vectors)


def orders(graph):
    """Each pair of labels that the graph puts in order."""
    labels = {step.id: step.label for step in graph.steps}
    return {(labels[a], labels[b]) for a, b in nx.transitive_closure(graph.to_networkx()).edges}


def read(folder, name, content):
    """The sources in a new file."""
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sources(folder / name)
