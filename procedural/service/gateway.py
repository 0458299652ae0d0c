"""The deployment that takes every request. It answers for graphs itself, with no second hop."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any, cast

from fastapi import FastAPI
from ray import serve
from ray.exceptions import RayError, RayTaskError
from ray.serve.exceptions import RayServeException

from procedural.backends.protocols import Vectors
from procedural.core.procedures import Procedure
from procedural.core.settings import Ordering, Settings
from procedural.service import limits
from procedural.service.binding import listen_on_node_address_only
from procedural.service.refusals import BUSY, BusyError
from procedural.service.routes import make_routes

_SOLVER_WAIT_S = 2


class Gateway:
    def __init__(self, graphs: str | None, settings: Settings, **handles: Any) -> None:
        listen_on_node_address_only()
        self._routes = make_routes(graphs, settings, _Handles(handles))

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._routes


class _Handles:
    """`Workers`, over Serve's handles."""

    def __init__(self, handles: dict[str, Any]) -> None:
        self._handles, self._application = handles, serve.get_replica_context().app_name

    async def encode(self, texts: Sequence[str]) -> Vectors:
        return cast(Vectors, await _answer(self._handles["Encoder"].encode.remote(texts)))

    async def predict(self, procedure: Procedure) -> tuple[str, dict[str, Any]]:
        version, found = await _answer(self._handles["Model"].predict.remote(procedure))
        return version, found

    async def embed(self, texts: Sequence[str]) -> tuple[str, Vectors]:
        version, vectors = await _answer(self._handles["Model"].embed.remote(texts))
        return version, vectors

    async def decide(self, before: Any, ambiguous: Any, settings: Ordering) -> dict[str, Any]:
        solver = self._handles["Solver"].options(stream=True)
        replies = solver.decide.remote(before, ambiguous, settings)
        try:
            await _answer(anext(replies), _SOLVER_WAIT_S)
        except BusyError:
            replies.cancel()
            raise
        return dict(await _answer(anext(replies)))

    def unready(self) -> list[str]:
        deployments = serve.status().applications[self._application].deployments
        return [
            name for name in self._handles if not deployments[name].replica_states.get("RUNNING")
        ]


async def _answer(reply: Awaitable[Any], seconds: float = limits.REQUEST_S) -> Any:
    try:
        async with asyncio.timeout(seconds):
            return await reply
    except RayTaskError as error:  # What the replica raised, whose text here holds a traceback.
        raise error.cause from error
    except (TimeoutError, RayError, RayServeException) as error:
        raise BusyError(BUSY) from error
