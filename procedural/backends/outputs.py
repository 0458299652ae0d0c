"""Model output for the stages: from the cache, or else from the model and then into the cache."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic_core import from_json, to_json

from procedural.backends.cache import Cache
from procedural.backends.models import Models, Role
from procedural.backends.protocols import Vectors
from procedural.backends.requests import Request, VectorRequest
from procedural.core import progress
from procedural.core.hashing import digest

T = TypeVar("T")

_NAME_CHARACTERS = 60


class ModelOutputs:
    """An answer that is not final is not kept, but for the other workers of one `batch`."""

    def __init__(self, models: Models, batch: str | None = None) -> None:
        self.models, self._batch = models, batch
        self._cache = Cache(models.settings.cache)
        self._unstored: dict[str, Any] = {}  # Of a user's own model that has no `cache_key`.
        self.expected_tokens = 0  # Of the language model, if nothing is in the cache.
        self.tokens = Counter[Role]()  # Read and written for this graph, cached or not.
        self.reply_tokens = 0  # Those of them that the language model wrote.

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
            found = self._cached(kind, {names[asked]: key for asked, key in keys.items()})
        if missing := {name: asked for asked, name in names.items() if name not in found}:
            for asked, stored in self._answer(list(missing.values())):
                found[names[asked]] = answer = kind.parse(stored)  # Just what a rerun will read.
                if model is not None and self._is_final(kind, answer):
                    self._cache.put(kind.kind, keys[asked], stored)
                elif model is not None and self._batch:
                    self._cache.put(kind.kind, [keys[asked], self._batch], stored)
        answers = [found[names[asked]] for asked in requests]
        self.tokens[kind.role] += sum(getattr(answer, "tokens", 0) for answer in answers)
        self.reply_tokens += sum(getattr(answer, "reply_tokens", 0) for answer in answers)
        return answers

    def vectors(self, groups: Sequence[Sequence[str]]) -> list[Vectors]:
        """Unit vectors. A group, such as a source's lines, is one entry in the cache."""
        asked = [VectorRequest(about=g[0][:_NAME_CHARACTERS], texts=tuple(g)) for g in groups if g]
        found = iter(self.fetch(asked))
        return [next(found) if group else np.zeros((0, 0), dtype=np.float32) for group in groups]

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self.vectors([texts])[0]

    def remembered(self, kind: str, key: object, compute: Callable[[], str]) -> str:
        """For a small result that is slow to work out, and needs none of the models."""
        if (text := self._cache.get_many(kind, {kind: key}, from_json).get(kind)) is None:
            self._cache.put(kind, key, to_json(text := compute()))
        return str(text)

    def _cached(self, kind: type[Request[T]], keys: Mapping[str, object]) -> dict[str, T]:
        stored = self._cache.get_many(kind.kind, keys, kind.parse)
        found = {name: answer for name, answer in stored.items() if self._is_final(kind, answer)}
        if self._batch and self.models.is_remote(kind.role):
            others = {name: [key, self._batch] for name, key in keys.items() if name not in found}
            found |= self._cache.get_many(kind.kind, others, kind.parse)
        return found

    def _is_final(self, kind: type[Request[T]], answer: T) -> bool:
        """A model that runs here would only say the same again."""
        return kind.is_whole(answer) or not self.models.is_remote(kind.role)

    def _answer(self, missing: Sequence[Request[T]]) -> Iterator[tuple[Request[T], bytes]]:
        if self.expected_tokens:  # Before any slow or paid work.
            self.models.check()
            progress.say(describe_cost(self.expected_tokens, self.models.name("llm")))
            self.expected_tokens = 0
        return type(missing[0]).answer(missing, self.models)


def describe_cost(tokens: int, llm: str) -> str:
    rounded = round(tokens, 2 - len(str(tokens)))
    return f"{llm} will read and write about {rounded:,} tokens, less any that are in the cache."
