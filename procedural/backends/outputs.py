"""Model output for the stages: from the cache, or else from the model and then into the cache."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from procedural.backends.cache import Cache
from procedural.backends.models import Models, Role
from procedural.backends.protocols import Vectors
from procedural.backends.requests import Request, VectorRequest
from procedural.core import progress
from procedural.core.hashing import digest

T = TypeVar("T")

_NAME_CHARACTERS = 60


class ModelOutputs:
    def __init__(self, models: Models) -> None:
        self.models = models
        self._cache = Cache(models.settings.cache)
        self._unstored: dict[str, Any] = {}  # Of a user's own model that has no `cache_key`.
        self.expected_tokens = 0  # Of the language model, if nothing is in the cache.
        self.tokens = Counter[Role]()  # Read and written for this graph, cached or not.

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
        answers = [found[names[asked]] for asked in requests]
        self.tokens[kind.role] += sum(getattr(answer, "tokens", 0) for answer in answers)
        return answers

    def vectors(self, groups: Sequence[Sequence[str]]) -> list[Vectors]:
        """Unit vectors. A group, such as a source's lines, is one entry in the cache."""
        asked = [VectorRequest(about=g[0][:_NAME_CHARACTERS], texts=tuple(g)) for g in groups if g]
        found = iter(self.fetch(asked))
        return [next(found) if group else np.zeros((0, 0), dtype=np.float32) for group in groups]

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self.vectors([texts])[0]

    def _answer(self, missing: Sequence[Request[T]]) -> Iterator[tuple[Request[T], bytes]]:
        if self.expected_tokens:  # Before any slow or paid work.
            self.models.check()
            progress.say(describe_cost(self.expected_tokens, self.models.name("llm")))
            self.expected_tokens = 0
        return type(missing[0]).answer(missing, self.models)


def describe_cost(tokens: int, llm: str) -> str:
    rounded = round(tokens, 2 - len(str(tokens)))
    return f"{llm} will read and write about {rounded:,} tokens, less any that are in the cache."
