"""Finding tasks by the meaning of their names."""

import threading
from collections.abc import Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.query.step_names import Encode
from procedural.service.refusals import BusyError
from procedural.service.schemas import Hit, Summary

_ENCODED_AT_ONCE = 256
_WAIT_S = 2


class TaskSearch:
    def __init__(self, encode: Encode) -> None:
        self._encode, self._lock = encode, threading.Lock()
        self._vectors: dict[str, Vectors] = {}
        self._indexed: tuple[list[str], Vectors] | None = None

    def find(self, query: str, tasks: Sequence[Summary], count: int) -> list[Hit]:
        if not tasks:
            return []
        cosines = self._index([one.task for one in tasks]) @ self._encode([query])[0]
        closest = np.argsort(-cosines, kind="stable")[:count].tolist()
        return [Hit(**dict(tasks[at]), score=round(float(cosines[at]), 3)) for at in closest]

    def _index(self, names: list[str]) -> Vectors:
        """Only new names are encoded."""
        if not self._lock.acquire(timeout=_WAIT_S):
            raise BusyError("The tasks are being indexed. Try again.")
        try:
            if not self._indexed or self._indexed[0] != names:
                new = sorted(set(names) - self._vectors.keys())
                for at in range(0, len(new), _ENCODED_AT_ONCE):
                    some = new[at : at + _ENCODED_AT_ONCE]
                    self._vectors.update(zip(some, self._encode(some), strict=True))
                self._vectors = {name: self._vectors[name] for name in names}
                self._indexed = names, np.array([self._vectors[name] for name in names])
            return self._indexed[1]
        finally:
            self._lock.release()
