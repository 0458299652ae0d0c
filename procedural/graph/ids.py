"""The ids of steps and methods, which other files and programs refer to."""

import re
from collections.abc import Container

_ID_WORDS = 8


def new_id(label: str, taken: Container[str]) -> str:
    slug = candidate = "-".join(re.findall(r"[^\W_]+", label.lower())[:_ID_WORDS]) or "step"
    copy = 1
    while candidate in taken:
        copy += 1
        candidate = f"{slug}-{copy}"
    return candidate
