"""The HTTP application. It knows nothing of Ray."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio.from_thread
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from procedural.backends.models import Models
from procedural.backends.protocols import Vectors
from procedural.core.errors import InputError, ModelError
from procedural.core.settings import Settings
from procedural.query.matches import UnclearStepError
from procedural.query.step_names import StepNames, lazy_llm
from procedural.service.catalog import Catalog
from procedural.service.graph_routes import graph_routes
from procedural.service.guards import for_gateway
from procedural.service.model_routes import model_routes
from procedural.service.refusals import BusyError, Refusal, refuse
from procedural.service.schemas import Status
from procedural.service.search import TaskSearch
from procedural.service.workers import Workers

_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request must change."},
    503: {"model": Refusal, "description": "Try again, after Retry-After."},
}
_NO_ROUTE = (
    "There is no such route. /openapi.json lists those of what is served: graphs or a model."
)


def make_routes(graphs: str | None, settings: Settings, workers: Workers) -> FastAPI:
    def encode(texts: Sequence[str]) -> Vectors:
        return anyio.from_thread.run(workers.encode, texts)

    app = FastAPI(
        title="procedural",
        version=version("procedural"),
        responses=_REFUSALS,
        middleware=for_gateway(),
        docs_url=None,  # Both pages load their scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
    )
    names = partial(StepNames, encode=encode, llm=lazy_llm(Models(settings)))
    catalog = Catalog(graphs, names, settings.service.refresh_s) if graphs else None
    if catalog:
        app.include_router(graph_routes(catalog, TaskSearch(encode)), prefix="/v1")
    if settings.model:
        app.include_router(model_routes(workers, settings.ordering), prefix="/v1")
    app.include_router(_probes(catalog, workers))
    for kind in (
        HTTPException,
        RequestValidationError,
        InputError,
        ModelError,
        BusyError,
        Exception,
    ):
        app.add_exception_handler(kind, _refusal)
    _declare_token(app.openapi())
    return app


def _probes(catalog: Catalog | None, workers: Workers) -> APIRouter:
    routes = APIRouter(tags=["probes"])

    @routes.get("/healthz")
    async def health() -> Status:
        return Status()

    @routes.get("/readyz")
    def readiness() -> Status:
        """Whether the graphs can be listed and every deployment has a replica."""
        if catalog:
            catalog.files()
        if unready := workers.unready():
            raise BusyError(f"Not ready: {', '.join(unready)}.")
        return Status()

    return routes


async def _refusal(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=404) if "route" not in request.scope:
            return refuse(404, _NO_ROUTE)
        case HTTPException():
            return refuse(error.status_code, error.detail, error.headers)
        case RequestValidationError(body=bytes()):
            return refuse(415, "Send JSON, with the header Content-Type: application/json.")
        case RequestValidationError(body=str()) if error.errors()[0]["type"] == "json_invalid":
            return refuse(
                422, f"The body is not valid JSON, at character {error.errors()[0]['loc'][1]}."
            )
        case RequestValidationError():
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])).encode(errors="replace").decode()
            return refuse(422, f"{place[:200]}: {problem['msg']}.")
        case UnclearStepError():
            return refuse(422, str(error), matches=error.matches)
        case InputError():
            return refuse(422, str(error))
        case BusyError() | ModelError():
            return refuse(503, str(error))
    return refuse(500, "The service failed. Its log has the cause.")


def _declare_token(schema: dict[str, Any]) -> None:
    """The guards check it, so FastAPI does not know of it."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}, {}]
