"""Graphs, their pages and exports, and the questions. They read storage, so they run in threads."""

from string import punctuation
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Path, Query, Response
from fastapi.responses import HTMLResponse

from procedural.export.formats import FORMATS, caveat
from procedural.graph.model import TaskGraph
from procedural.query import replies
from procedural.service import limits, schemas
from procedural.service.catalog import Catalog, Served
from procedural.service.schemas import as_json
from procedural.service.search import TaskSearch

_INERT = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "default-src 'none'"}
_PLAIN = f" {punctuation}"  # A header holds only ASCII, and a method's id may be any word.
_PAGE: dict[int | str, dict[str, Any]] = {200: {"content": {"text/html": {}}}}
_EXPORTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {format.media_type: {} for format in FORMATS.values()}}
}

FormatName = Annotated[str, Path(json_schema_extra={"enum": [*FORMATS]})]
Words = Annotated[str, Query(min_length=1, max_length=limits.TEXT_CHARACTERS)]
Count = Annotated[int, Query(ge=1, le=limits.SEARCH_RESULTS)]


def graph_routes(catalog: Catalog, search: TaskSearch) -> APIRouter:
    routes = APIRouter(tags=["graphs"])

    def served(slug: str) -> Served:
        if found := catalog.get(slug):
            return found
        raise HTTPException(404, "No graph has this slug. /v1/graphs lists them.")

    @routes.post("/graphs/{slug}/next", response_model=replies.Next)
    def next_steps(slug: str, body: schemas.Progress) -> Response:
        """What can be done now."""
        return as_json(served(slug).guide.next(**dict(body)))

    @routes.post("/graphs/{slug}/before", response_model=replies.Before)
    def before(slug: str, body: schemas.Target) -> Response:
        """What must come before a step."""
        return as_json(served(slug).guide.before(body.step))

    @routes.get("/graphs/{slug}/optional", response_model=replies.Choices)
    def optional(slug: str) -> Response:
        """The steps that may be skipped."""
        return as_json(served(slug).guide.optional())

    @routes.post("/graphs/{slug}/plan", response_model=replies.Plan)
    def plan(slug: str, body: schemas.Goal) -> Response:
        """The fewest steps that reach a step, or that finish the task."""
        return as_json(served(slug).guide.plan(**dict(body)))

    @routes.post("/graphs/{slug}/check", response_model=replies.Review)
    def check(slug: str, body: schemas.Recording) -> Response:
        """What a recorded run missed or did too early."""
        return as_json(served(slug).guide.check(body.steps, strict=body.strict, exact=body.exact))

    @routes.get("/graphs", response_model=schemas.Listing)
    def list_graphs() -> Response:
        return as_json(schemas.Listing(graphs=catalog.summaries()))

    @routes.get("/search", response_model=schemas.Hits)
    def search_tasks(q: Words, limit: Count = 10) -> Response:
        """The tasks whose names are closest in meaning, best first."""
        return as_json(schemas.Hits(graphs=search.find(q, catalog.summaries(), limit)))

    @routes.get("/graphs/{slug}", response_model=TaskGraph)
    def get_graph(slug: str) -> Response:
        return Response(served(slug).content, media_type="application/json")

    @routes.get("/graphs/{slug}/page", response_class=Response, responses=_PAGE)
    def page(slug: str) -> Response:
        return HTMLResponse(served(slug).page)

    @routes.get("/graphs/{slug}/export/{format}", response_class=Response, responses=_EXPORTS)
    def export(
        slug: str, format: FormatName, method: Words | None = None, quotes: bool = True
    ) -> Response:
        """The header Procedural-Caveat says what the format cannot."""
        found, format = served(slug), format.lower()
        note = caveat(found.graph, format, method)
        headers = _INERT | ({"Procedural-Caveat": quote(note, _PLAIN)} if note else {})
        content = found.export(format, method, quotes)
        return Response(content, 200, headers, FORMATS[format].media_type)

    return routes
