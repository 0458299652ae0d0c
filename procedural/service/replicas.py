"""What the replicas behind the gateway do: encode words, ask the step model, and solve."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from typing import Any

import numpy as np
from ray import serve

from procedural.backends.models import Models
from procedural.backends.protocols import Vectors
from procedural.core.errors import InputError
from procedural.core.hashing import digest
from procedural.core.procedures import Procedure
from procedural.core.settings import Ordering, Settings
from procedural.distributed.session import hide_gpus_not_given
from procedural.query.step_names import lazy_encoder
from procedural.service.binding import listen_on_node_address_only
from procedural.service.refusals import BusyError
from procedural.step_model.card import Card, read_card

_log = logging.getLogger(__name__)


class Encoder:
    def __init__(self, settings: Settings) -> None:
        listen_on_node_address_only()
        hide_gpus_not_given()
        self._encode = lazy_encoder(Models(settings))
        self.encode.set_max_batch_size(settings.service.batch_size)
        try:
            self._encode(["warm up"])
        except InputError as error:  # Ids and labels need no encoder, so the rest can be served.
            _log.warning("%s", error)

    @serve.batch(batch_wait_timeout_s=0)  # type: ignore[untyped-decorator]
    async def encode(self, batch: list[Sequence[str]]) -> list[Vectors]:
        try:
            vectors = await asyncio.to_thread(self._encode, [t for texts in batch for t in texts])
        except InputError as error:
            _log.warning("%s", error)
            raise BusyError("The encoder cannot be loaded. Give steps by id or label.") from error
        return _parts(vectors, batch)


class Model:
    """A batch is whatever came while the last one ran, so a lone request does not wait."""

    async def __init__(self, settings: Settings) -> None:  # type: ignore[misc]
        assert settings.model, "it is deployed only with a model"
        listen_on_node_address_only()
        hide_gpus_not_given()
        self._folder = settings.model
        self._current = await asyncio.to_thread(self._load)
        for method in (self.predict, self.embed):
            method.set_max_batch_size(settings.service.batch_size)
        self._watching = asyncio.create_task(self._watch(settings.service.refresh_s))

    @serve.batch(batch_wait_timeout_s=0)  # type: ignore[untyped-decorator]
    async def predict(self, batch: list[Procedure]) -> list[tuple[str, dict[str, Any]]]:
        version, model = self._current
        found = await asyncio.to_thread(lambda: list(model.predict(batch)))
        return [(version, vars(prediction)) for prediction in found]

    @serve.batch(batch_wait_timeout_s=0)  # type: ignore[untyped-decorator]
    async def embed(self, batch: list[Sequence[str]]) -> list[tuple[str, Vectors]]:
        version, model = self._current
        vectors = await asyncio.to_thread(model.embed, [text for texts in batch for text in texts])
        return [(version, part) for part in _parts(vectors, batch)]

    async def _watch(self, refresh_s: float) -> None:
        """The old model answers until the new one has loaded whole."""
        complaint = None
        while True:
            await asyncio.sleep(refresh_s)
            try:
                if _version(await asyncio.to_thread(read_card, self._folder)) != self._current[0]:
                    self._current = await asyncio.to_thread(self._load)
            except InputError as error:
                if complaint != str(error):
                    _log.warning("%s", complaint := str(error))

    def _load(self) -> tuple[str, Any]:
        from procedural.step_model.model import StepModel  # The gateway imports this module too.

        model = StepModel.load(self._folder)
        return _version(model.card), model


class Solver:
    def __init__(self) -> None:
        from procedural.step_model.integer_program.partial_order import (
            decide,  # Pyomo is slow to import.
        )

        listen_on_node_address_only()
        self._decide = decide

    async def decide(self, before: Any, ambiguous: Any, settings: Ordering) -> AsyncIterator[Any]:
        """First says that it has begun, so that the gateway can limit the wait for a turn."""
        yield None
        await asyncio.sleep(0.002)  # Lets that leave: GLPK keeps the GIL.
        yield self._decide(before, ambiguous, settings)


def _version(card: Card) -> str:
    return digest(card.model_dump_json())[:12]


def _parts(vectors: Vectors, batch: list[Sequence[str]]) -> list[Vectors]:
    return np.split(vectors, np.cumsum([len(texts) for texts in batch])[:-1])
