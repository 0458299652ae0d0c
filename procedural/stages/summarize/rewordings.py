"""At `normal`: the language model rewords each given step, since few people say "put wheel"."""

from collections.abc import Sequence

from procedural.backends.outputs import ModelOutputs
from procedural.core.text import normal_form
from procedural.stages.passages import KeyStep
from procedural.stages.summarize.summaries import EXAMPLE_TASK, listed_steps, summary_request

_MOST = 4
_MIN_SIMILARITY = 0.2  # A weak model rambles, or copies the prompt's example.
_REPLY_TOKENS, _LABEL_CHARACTERS, _LABELS_SHOWN = 64, 200, 20
_TOKENS_A_LABEL = 300

_EXAMPLE_LABELS = ("check", "fix anchor", "frame up", "make hole", "mark spot")
_EXAMPLE_REWORDINGS = """\
1. Push the wall plug into the hole
2. Insert the plastic anchor
3. Tap the plug in with a hammer
4. Put the anchor in the wall"""


def reworded(task: str, labels: Sequence[str], outputs: ModelOutputs) -> list[KeyStep]:
    """The given steps, each with the other ways of saying it."""
    example = (_asking(EXAMPLE_TASK, _EXAMPLE_LABELS, 1), _EXAMPLE_REWORDINGS)
    requests = [
        summary_request(label, example, "", _asking(task, labels, at), "", outputs).model_copy(
            update={"doing": "Rewording the steps", "reply_tokens": _REPLY_TOKENS, "splits": False}
        )
        for at, label in enumerate(labels)
    ]
    taken, answers = set(map(normal_form, labels)), outputs.fetch(requests)
    offers = [
        [label, *(text for text in listed_steps(answer)[0] if normal_form(text) not in taken)]
        for label, answer in zip(labels, answers, strict=True)
    ]
    steps = []
    for texts, vectors in zip(offers, outputs.vectors(offers), strict=True):
        near = zip(texts, vectors @ vectors[0] >= _MIN_SIMILARITY, strict=True)
        steps.append(
            KeyStep(tuple(text for text, is_near in near if is_near)[: 1 + _MOST], given=True)
        )
    return steps


def rewording_cost(labels: Sequence[str]) -> int:
    return _TOKENS_A_LABEL * len(labels)


def _asking(task: str, labels: Sequence[str], at: int) -> str:
    """The other labels show what this one is not."""
    first = at // _LABELS_SHOWN * _LABELS_SHOWN
    shown = "".join(f"- {x[:_LABEL_CHARACTERS]}\n" for x in labels[first : first + _LABELS_SHOWN])
    return (
        f'The steps of "{task}", in no order:\n{shown}\n'
        f'Reword the step "{labels[at][:_LABEL_CHARACTERS]}" in 4 ways, as people say it in a video'
        " of this task. Name the very things that they use."
    )
