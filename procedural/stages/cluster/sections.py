"""The language model groups the steps of a long task into named sections."""

from collections.abc import Sequence

from procedural.backends.outputs import ModelOutputs
from procedural.stages.cluster.agreement import as_label
from procedural.stages.questions import Interview, Items, Phrase, Question, Shape, numbered

_INTERVIEW = Interview("Naming the sections", reply_tokens=160)
_FEWEST_STEPS = 11
_BEFORE = 'These are the steps of a guide to the task "{task}":\n'
_AFTER = """
Divide them into 2 to 5 sections of steps that follow each other. Reply with one JSON object that \
has the number of each section's first step and a name of 1 to 4 words, for example: {"sections": \
[{"first": 1, "name": "Prepare the wall"}, {"first": 5, "name": "Hang the picture"}]}"""


class _Section(Shape):
    first: int
    name: Phrase


class _Reply(Shape):
    sections: Items[_Section]


def name_sections(
    task: str, labels: Sequence[str], order: Sequence[int], outputs: ModelOutputs
) -> dict[int, str]:
    """The section of each step, or nothing if the task is short or the reply is of no use."""
    if len(order) < _FEWEST_STEPS:
        return {}
    question = Question(task, _BEFORE.format(task=task), numbered(labels[s] for s in order), _AFTER)
    reply = _INTERVIEW.ask(question, _Reply, outputs) or _Reply(sections=())
    names = {
        s.first: as_label(s.name) for s in reply.sections if s.name and 0 < s.first <= len(order)
    }
    if not 2 <= len(names) <= len(order) / 2:
        return {}
    return {
        step: names[max((first for first in names if first <= number), default=min(names))]
        for number, step in enumerate(order, 1)
    }
