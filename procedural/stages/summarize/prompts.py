"""What the language model is asked. A change here changes the cache keys, as it should."""

from collections.abc import Sequence

from procedural.backends.protocols import Chat

_EXAMPLE_TASK = "hang a picture"
_EXAMPLE_TRANSCRIPT = (
    "hi all today we're hanging a picture so I've measured the wall and I'll mark the spot never"
    " drill near a socket now drill your hole and push a plug in then the screw goes in okay peel"
    " the film off the glass pop the frame on the screw and check it's level thanks for watching"
)
_EXAMPLE_STEPS = """\
1. Measure the wall
2. Mark the spot
3. Drill a hole
4. Insert the plug
5. Drive in the screw
6. Peel off the film
7. Hang the frame
8. Check the level"""
_EXAMPLE_LABELS = ("check", "fix anchor", "frame up", "make hole", "mark spot")
_EXAMPLE_REWORDINGS = """\
1. Push the wall plug into the hole
2. Insert the plastic anchor
3. Tap the plug in with a hammer
4. Put the anchor in the wall"""

REWORDING_TOKENS = 64
_LABEL_CHARACTERS = 200
_LABELS_SHOWN = 20


def paper_prompt(task: str, transcript: str) -> Chat:
    """The transcript, then the query of Logeswaran et al. 2023, section 2.1."""
    return (f"{transcript}\n\n{paper_query(task)}",)


def paper_query(task: str) -> str:
    return f"Based on this description list down the key steps for {task} using short phrases."


def example_prompt(task: str, transcript: str) -> Chat:
    """With one worked example, without which small models write long, compound steps."""
    return (
        _request(_EXAMPLE_TASK, _EXAMPLE_TRANSCRIPT),
        _EXAMPLE_STEPS,
        _request(task, transcript),
    )


def rewording_prompt(task: str, labels: Sequence[str], label: str) -> Chat:
    """A given label may be terse, and far from what people say. The others show what it is not."""
    return (
        _rewording_request(_EXAMPLE_TASK, _EXAMPLE_LABELS, _EXAMPLE_LABELS[1]),
        _EXAMPLE_REWORDINGS,
        _rewording_request(task, labels, label),
    )


def in_language(chat: Chat, language: str | None) -> Chat:
    """`language` is a name in English."""
    if language is None:
        return chat
    return (*chat[:-1], f"{chat[-1]} Write every step in {language}, and in no other language.")


def _rewording_request(task: str, labels: Sequence[str], label: str) -> str:
    first = labels.index(label) // _LABELS_SHOWN * _LABELS_SHOWN
    shown = "".join(f"- {x[:_LABEL_CHARACTERS]}\n" for x in labels[first : first + _LABELS_SHOWN])
    return (
        f'The steps of "{task}", in no order:\n{shown}\n'
        f'Reword the step "{label[:_LABEL_CHARACTERS]}" in 4 ways, as people say it in a video of'
        " this task. Name the very things that they use."
    )


def _request(task: str, transcript: str) -> str:
    return (
        f"Transcript:\n{transcript}\n\n"
        f'List the steps of "{task}" that this transcript describes, in order, from first to last.'
        " Give one action a line, as a verb and its object, in 2 to 5 words."
        " Leave out tips and warnings."
    )
