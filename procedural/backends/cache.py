"""Model output, stored under the hash of everything that determines it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from procedural.core import storage
from procedural.core.hashing import digest

FORMAT = "v1"

K = TypeVar("K")
T = TypeVar("T")


@dataclass(frozen=True)
class Cache:
    """One file an entry, so that runs can share a cache and an interrupted one loses nothing."""

    folder: str

    def get_many(
        self, kind: str, keys: Mapping[K, object], parse: Callable[[bytes], T]
    ) -> dict[K, T]:
        """The entries that exist, under the names that `keys` gives them."""
        stored = storage.read_each(self.folder, [_name(kind, key) for key in keys.values()])
        entries = {}
        for name, data in zip(keys, stored, strict=True):
            with suppress(ValueError, EOFError):  # A damaged entry is computed again.
                if data is not None:
                    entries[name] = parse(data)
        return entries

    def put(self, kind: str, key: object, data: bytes) -> None:
        storage.write(storage.join(self.folder, _name(kind, key)), data)


def _name(kind: str, key: object) -> str:
    name = digest(key)
    return storage.join(FORMAT, kind, name[:2], name)
