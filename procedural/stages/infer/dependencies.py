"""At `thorough`: the language model says which orders are needed, and why.

It knows why one step needs another, and the sources show what people do. So its word alone makes no
edge: the sources must keep that order too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from procedural.backends.outputs import ModelOutputs
from procedural.core.runs import Choices, Pair, presence, usual_order
from procedural.stages.questions import (
    Interview,
    Items,
    Phrase,
    Question,
    Shape,
    index_of,
    indices_of,
    numbered,
    one_line,
)
from procedural.stages.tagging import Tagging

_PROPOSING = Interview("Finding what each step needs", reply_tokens=3000)
_MARKING = Interview("Explaining the order", reply_tokens=3000, splits=False)
_NEARLY_ALL = 0.8  # A step that so many sources tell is not optional, whatever the model says.
_SELDOM_BOTH = 0.25  # Of the rarer step's sources.

_STEPS = """\
These are the steps of a guide to the task "{task}", with the number of sources that tell each. \
Sources often do a step without saying so.
"""
_PROPOSE = """
Reply with one JSON object that has each step, by its number, with:
- "optional": true if the task comes out well without it, as with a garnish or an extra.
- "instead_of": the steps that are another way to the same end, so that nobody does both.
- "needs": the steps that must come before it whenever both are done, because it uses their result \
or would spoil them. Leave out mere habit.

For example: {"steps": [{"step": 3, "optional": false, "instead_of": [], "needs": [1, 2]}]}"""
_ORDERS = 'Guides to the task "{task}" keep these orders of steps:\n'
_MARK = """
For each, say whether it is "needed", because the other way round would fail or be unsafe, or only \
"usual". Give the reason in at most 12 words.

Reply with one JSON object, for example: {"orders": [{"order": 1, "reason": "The plug goes into \
the hole", "necessity": "needed"}]}"""

Necessity = Literal["needed", "usual"]


class _Step(Shape):
    step: int
    optional: bool = False
    instead_of: Items[int] = ()
    needs: Items[int] = ()


class _Steps(Shape):
    steps: Items[_Step]


class _Order(Shape):
    order: int
    reason: Phrase
    necessity: Necessity


class _Orders(Shape):
    orders: Items[_Order]


@dataclass(frozen=True)
class Dependencies:
    choices: Choices
    needed: frozenset[Pair] = frozenset()

    @classmethod
    def none(cls, tagging: Tagging) -> "Dependencies":
        return cls(Choices.none(len(tagging.steps)))


class Verdict(NamedTuple):
    necessity: Necessity
    reason: str


def propose_dependencies(task: str, tagging: Tagging, outputs: ModelOutputs) -> Dependencies:
    """What the model says, less the optional and rival steps that the sources speak against."""
    count, support = len(tagging.steps), tagging.support()
    order = usual_order(tagging.runs(), count)
    text = numbered(f"{tagging.labels[s]} ({support[s]} of {len(tagging.tags)})" for s in order)
    reply = _PROPOSING.ask(
        Question(task, _STEPS.format(task=task), text, _PROPOSE), _Steps, outputs
    )
    optional, needed, rivals = set(), set[Pair](), np.zeros((count, count), dtype=bool)
    for item in reply.steps if reply else ():
        if (at := index_of(item.step, order)) is not None:
            step = order[at]
            if item.optional and support[step] < _NEARLY_ALL * len(tagging.tags):
                optional.add(step)
            needed.update((order[other], step) for other in indices_of(item.needs, order))
            rivals[step, [order[other] for other in indices_of(item.instead_of, order)]] = True
    present = presence(tagging.runs(), count).astype(np.int64)
    both = present.T @ present
    seldom = (both <= _SELDOM_BOTH * np.minimum.outer(*[both.diagonal()] * 2)) & ~np.eye(
        count, dtype=bool
    )
    return Dependencies(
        Choices(frozenset(optional), (rivals | rivals.T) & seldom), frozenset(needed)
    )


def mark_edges(
    task: str, labels: Sequence[str], edges: Sequence[Pair], outputs: ModelOutputs
) -> dict[Pair, Verdict]:
    if not edges:
        return {}
    text = numbered(f'"{labels[a]}" before "{labels[b]}"' for a, b in edges)
    reply = _MARKING.ask(Question(task, _ORDERS.format(task=task), text, _MARK), _Orders, outputs)
    return {
        edges[at]: Verdict(item.necessity, one_line(item.reason))
        for item in (reply.orders if reply else ())
        if (at := index_of(item.order, edges)) is not None
    }
