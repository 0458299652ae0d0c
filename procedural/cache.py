"""Model output, stored under the hash of everything that determines it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from procedural import storage
from procedural.digests import digest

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
        entries = {name: self._get(kind, key, parse) for name, key in keys.items()}
        return {name: entry for name, entry in entries.items() if entry is not None}

    def put(self, kind: str, key: object, data: bytes) -> None:
        storage.write(self._location(kind, key), data)

    def _get(self, kind: str, key: object, parse: Callable[[bytes], T]) -> T | None:
        location = self._location(kind, key)
        if not storage.exists(location):
            return None
        try:
            return parse(storage.read(location))
        except (ValueError, EOFError):
            return None  # A damaged entry is computed again, and replaced.

    def _location(self, kind: str, key: object) -> str:
        name = digest(key)
        return storage.join(self.folder, FORMAT, kind, name[:2], name)
