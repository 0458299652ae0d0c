"""From pieces to tasks, each with a folder name of its own."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from procedural.batch.plan import Staged
from procedural.batch.reader import Piece
from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.hashing import digest
from procedural.core.text import normal_form
from procedural.sources.listing import as_unicode, list_files

_SLUG_CHARACTERS = 56  # With a hash, and at 4 bytes each, within the 255 of a file's name.


@dataclass(frozen=True)
class Task:
    name: str
    slug: str
    sources: int
    checksum: int
    staged: tuple[Staged, ...]
    steps: str | None = None  # The file of its key steps.


def gather_tasks(
    pieces: Iterable[Piece], groups: Mapping[str, str], earlier: Mapping[str, str]
) -> list[Task]:
    """Tasks in the order of their slugs.

    Args:
        groups: for a title, the one that stands for its group.
        earlier: the slug that each task had in the last run.
    """
    alike: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        alike[normal_form(groups.get(piece.title.text, piece.title.text))].append(piece)
    spellings = {form: max(piece.title for piece in own).text for form, own in alike.items()}
    slugs = distinct_slugs(list(alike), {normal_form(name): slug for name, slug in earlier.items()})
    tasks = [
        Task(
            groups.get(spellings[form], spellings[form]),
            slugs[form],
            sum(piece.sources for piece in own),
            sum(piece.checksum for piece in own),
            tuple(piece.staged for piece in own),
        )
        for form, own in alike.items()
    ]
    return sorted(tasks, key=lambda task: task.slug)


def slug_of(name: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())
    return "-".join(words)[:_SLUG_CHARACTERS].rstrip("-") or "task"


def distinct_slugs(names: Sequence[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """A task keeps its slug. New ones that would share a slug add a hash, after two hyphens."""
    wanted = {name: slug_of(name) for name in names if name not in earlier}
    claims = Counter([*wanted.values(), *earlier.values()])
    return {
        name: earlier.get(name)
        or (wanted[name] if claims[wanted[name]] == 1 else f"{wanted[name]}--{digest(name)[:16]}")
        for name in names
    }


def step_files(folder: str) -> dict[str, str]:
    """The files of key steps in a folder, by their name in lower case, without `.txt`."""
    if storage.exists(folder) and not storage.is_folder(folder):
        raise InputError(f"{folder}: --steps takes a folder, with a TASK-SLUG.txt for each task.")
    files: dict[str, str] = {}
    for file in list_files([folder], (".txt",)):
        stem = PurePath(as_unicode(file)).stem.casefold()
        if (first := files.setdefault(stem if "--" in stem else slug_of(stem), file)) != file:
            raise InputError(f"{first} and {file} are for the same task. Remove one.")
    return files
