"""What the language model is asked. A change here changes the cache keys, as it should."""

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


def ranking_prompt(task: str) -> str:
    """Section 2.4 asks for a prompt like that of 2.1. There is no description to refer to."""
    return f"List down the key steps for {task} using short phrases.\n"


def _request(task: str, transcript: str) -> str:
    return (
        f"Transcript:\n{transcript}\n\n"
        f'List the steps of "{task}" that this transcript describes, in order, from first to last.'
        " Give one action a line, as a verb and its object, in 2 to 5 words."
        " Leave out tips and warnings."
    )
