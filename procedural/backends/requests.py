"""What is asked of models. A request is plain data, so another machine can answer it.

A new kind of request is one subclass of `Request`, which may stand beside the stage that asks it.
The cache and the workers of a batch then handle it like any other.
"""

import io
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_json

from procedural.backends.models import Models, Role
from procedural.backends.neighbours import unit
from procedural.backends.protocols import Likelihood, Vectors
from procedural.core import progress
from procedural.core.records import Record

T = TypeVar("T")

KINDS: dict[str, type["Request[Any]"]] = {}

_ENCODE_BATCH = 512
_LIKELIHOOD, _SCORES = TypeAdapter(Likelihood), TypeAdapter(list[float])


class Request(Record, Generic[T]):
    """`T` is the type of its answer."""

    kind: ClassVar[str]  # It also names a folder in the cache.
    role: ClassVar[Role]

    about: str  # What a message calls it. It changes no answer.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def key(self) -> dict[str, object]:
        """All that determines the answer, apart from the model."""
        return self.model_dump(exclude={"about"})

    @classmethod
    @abstractmethod
    def answer(cls, requests: Sequence[Self], models: Models) -> Iterator[tuple[Self, bytes]]:
        """Each of some distinct requests as soon as it is answered, with the bytes to store."""

    @staticmethod
    def is_whole(answer: T) -> bool:
        """False for an answer that a server might do better on, another time."""
        return True

    @staticmethod
    @abstractmethod
    def parse(stored: bytes) -> T:
        """Raises ValueError or EOFError if the bytes are damaged."""


class VectorRequest(Request[Vectors]):
    kind, role = "vectors", "encoder"

    texts: tuple[str, ...]

    @classmethod
    def answer(cls, requests: Sequence[Self], models: Models) -> Iterator[tuple[Self, bytes]]:
        """Step lists share most of their texts, and each is encoded once."""
        texts = list(dict.fromkeys(text for asked in requests for text in asked.texts))
        models.encoder.load()
        encoded: dict[str, Vectors] = {}
        with progress.bar(
            f"Embedding {progress.counted(len(texts), 'phrase')}", len(texts)
        ) as advance:
            for asked in requests:
                while any(text not in encoded for text in asked.texts):
                    batch = texts[len(encoded) : len(encoded) + _ENCODE_BATCH]
                    encoded.update(zip(batch, models.encoder.encode(batch), strict=True))
                    advance(len(batch))
                stored, vectors = io.BytesIO(), np.array([encoded[text] for text in asked.texts])
                np.save(stored, unit(vectors).astype(np.float16))
                yield asked, stored.getvalue()

    @staticmethod
    def parse(stored: bytes) -> Vectors:
        return unit(np.load(io.BytesIO(stored), allow_pickle=False).astype(np.float32))


class LikelihoodRequest(Request[Likelihood]):
    kind, role = "likelihoods", "ranker"

    prompt: str
    text: str

    @classmethod
    def answer(cls, requests: Sequence[Self], models: Models) -> Iterator[tuple[Self, bytes]]:
        models.ranker.load()
        with progress.bar("Ranking", len(requests)) as advance:
            for prompt, group in groupby(requests, lambda asked: asked.prompt):
                alike = list(group)
                scores = models.ranker.score(prompt, [asked.text for asked in alike])
                for asked, likelihood in zip(alike, scores, strict=True):
                    advance(1)
                    yield asked, to_json(likelihood)

    @staticmethod
    def parse(stored: bytes) -> Likelihood:
        return _LIKELIHOOD.validate_json(stored)


class RerankRequest(Request[list[float]]):
    """For each pair of a step and a line, the log odds that the line is about the step."""

    kind, role = "rerankings", "reranker"

    pairs: tuple[tuple[str, str], ...]

    @classmethod
    def answer(cls, requests: Sequence[Self], models: Models) -> Iterator[tuple[Self, bytes]]:
        models.reranker.load()
        with progress.bar("Finding quotes", len(requests)) as advance:
            for asked in requests:
                scores = models.reranker.score(asked.pairs)
                advance(1)
                yield asked, to_json(scores)

    @staticmethod
    def parse(stored: bytes) -> list[float]:
        return _SCORES.validate_json(stored)
