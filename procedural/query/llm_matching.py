"""Asking a language model which step a person's words mean."""

import json
import re
from collections.abc import Sequence

from procedural.backends.protocols import ChatBackend

_REPLY_TOKENS = 16


def choose_steps(
    llm: ChatBackend, task: str, labels: Sequence[str], texts: Sequence[str]
) -> list[int | None]:
    """The index of each text's step. None for any reply but one step's number."""
    listed = "".join(f"{number}. {label}\n" for number, label in enumerate(labels, 1))
    chats = [
        (
            f'These are the steps of "{task}":\n{listed}\n'
            f"Someone names a step as {json.dumps(text, ensure_ascii=False)}. Which step is that?"
            " It must be the same action on the same thing. Reply with its number alone, or with"
            " 0 if it is none of them or could be several.",
        )
        for text in texts
    ]
    chosen: list[int | None] = [None] * len(texts)
    for at, reply in llm.generate(chats, _REPLY_TOKENS, lambda _: None):
        number = re.fullmatch(r"\W*(\d{1,4})\W*", reply.text)
        if number and 1 <= int(number[1]) <= len(labels):
            chosen[at] = int(number[1]) - 1
    return chosen
