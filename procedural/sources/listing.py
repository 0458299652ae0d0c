"""From the paths that a user gives to the files that can be read."""

import os
from collections.abc import Collection, Iterable

from procedural.core import progress, storage
from procedural.core.errors import InputError


def list_files(
    inputs: Iterable[storage.Location],
    suffixes: tuple[str, ...],
    skip: Collection[storage.Location] = (),
    kinds: str | None = None,
    others: list[str] | None = None,
) -> list[str]:
    """Each file once. Of a folder, the visible files below it that have one of the suffixes.

    The rest of a folder's visible files are added to `others`.
    """
    found = [_files(given, suffixes, kinds) for given in inputs]
    skipped = set(map(storage.absolute, skip))
    if others is not None:
        others += [
            file for _, rest in found for file in rest if storage.absolute(file) not in skipped
        ]
    files = {storage.absolute(file): file for readable, _ in found for file in readable}
    return [file for same, file in files.items() if same not in skipped]


def as_unicode(name: str) -> str:
    """A file's name need not be valid Unicode, but what we store must be."""
    return os.fsencode(name).decode(errors="replace")


def _files(
    given: storage.Location, suffixes: tuple[str, ...], kinds: str | None
) -> tuple[list[str], list[str]]:
    if not storage.exists(given):
        raise InputError(f"{given}: no such file or folder. Check the path.")
    if not storage.is_folder(given):
        return [os.fspath(given)], []
    visible = [name for name in storage.files_below(given) if not _is_hidden(name)]
    readable = [name for name in visible if name.lower().endswith(suffixes)]
    if not readable:
        kinds = kinds or f"{', '.join(suffixes)} files"
        raise InputError(f"{given}: no {kinds} in this folder. Check the path.")
    if others := sorted(set(visible) - set(readable)):
        files = progress.counted(len(others), "other file")
        progress.say(f"Passed over {files} in {given}, such as {others[0]}")
    return [storage.join(given, name) for name in readable], [
        storage.join(given, n) for n in others
    ]


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))
