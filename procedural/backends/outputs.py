"""Model output for the stages: from the cache, or else from the model and then into the cache."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from procedural.backends.cache import Cache
from procedural.backends.models import Models
from procedural.backends.protocols import Vectors
from procedural.backends.requests import Request, VectorRequest
from procedural.core.hashing import digest

T = TypeVar("T")

_NAME_CHARACTERS = 60


class ModelOutputs:
    def __init__(self, models: Models) -> None:
        self.models = models
        self._cache = Cache(models.settings.cache)
        self._unstored: dict[str, Any] = {}  # Of a user's own model that has no `cache_key`.
        self.expects_llm = False  # If so, a bad one is refused before any model does slow work.

    def fetch(self, requests: Sequence[Request[T]]) -> list[T]:
        """The answer to each of some requests of one kind. Equal ones are asked once."""
        if not requests:
            return []
        kind = type(requests[0])
        model = self.models.cache_key(kind.role)
        keys = {asked: (model or {}) | asked.key() for asked in requests}
        names = {asked: digest([kind.kind, key]) for asked, key in keys.items()}
        found: dict[str, T] = self._unstored
        if model is not None:
            found = self._cache.get_many(kind.kind, {names[r]: keys[r] for r in keys}, kind.parse)
        if missing := {name: asked for asked, name in names.items() if name not in found}:
            for asked, answer in self._answer(list(missing.values())):
                if model is not None:
                    self._cache.put(kind.kind, keys[asked], answer)
                found[names[asked]] = kind.parse(answer)  # Exactly what a rerun will read.
        return [found[names[asked]] for asked in requests]

    def vectors(self, groups: Sequence[Sequence[str]]) -> list[Vectors]:
        """Unit vectors. A group, such as a source's lines, is one entry in the cache."""
        asked = [VectorRequest(about=g[0][:_NAME_CHARACTERS], texts=tuple(g)) for g in groups if g]
        found = iter(self.fetch(asked))
        return [next(found) if group else np.zeros((0, 0), dtype=np.float32) for group in groups]

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self.vectors([texts])[0]

    def _answer(self, missing: Sequence[Request[T]]) -> Iterator[tuple[Request[T], bytes]]:
        if self.expects_llm:
            self.models.check()
            self.expects_llm = False
        return type(missing[0]).answer(missing, self.models)
