"""The page with its means to correct a graph, served to one person on loopback.

Any site in their browser can send requests to loopback. So the address holds a secret, the host
must be ours, and a change must come as JSON from our own origin.
"""

import os
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, ValidationError
from starlette.middleware import Middleware
from starlette.middleware.base import RequestResponseEndpoint

from procedural.core import progress
from procedural.core.errors import InputError, describe
from procedural.editing.edits import parse_edit
from procedural.editing.store import Store
from procedural.export.page import render_page
from procedural.service.guards import BodyLimit
from procedural.service.refusals import refuse

_HOST = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


class _Edits(BaseModel):
    edits: list[dict[str, Any]] = Field(min_length=1, max_length=10)


class _Undo(BaseModel):
    count: int


def run_editor(store: Store, port: int | None, *, opens_browser: bool) -> None:
    """Until Ctrl-C."""
    store.load()
    try:
        listener = socket.create_server((_HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port} ({cause}). Choose another.") from error
    host, secret = f"{_HOST}:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
    address = f"http://{host}/{secret}/"
    print(f"Correct the guide at {address}", flush=True)
    progress.say(f"Each change is saved to {store.file}. Press Ctrl-C when you are done.")
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    config = uvicorn.Config(_application(store, host, secret), log_level="error")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _application(store: Store, host: str, secret: str) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, middleware=[Middleware(BodyLimit)])

    @app.middleware("http")
    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        headers, given = request.headers, request.scope["path"].split("/")[1:2] or [""]
        is_ours = request.method == "GET" or (
            headers.get("origin") == f"http://{host}"
            and headers.get("content-type") == "application/json"
        )
        knows = secrets.compare_digest(given[0].encode(errors="replace"), secret.encode())
        if not (knows and is_ours and headers.get("host") == host):
            return refuse(403, "Open the address that `procedural edit` printed.")
        return await proceed(request)

    @app.exception_handler(InputError)
    def refusal(_: Request, error: InputError) -> Response:
        return refuse(422, str(error))

    @app.get(f"/{secret}/")
    def page() -> Response:
        return HTMLResponse(render_page(store.load(), editable=True), headers=_HEADERS)

    @app.post(f"/{secret}/edits")
    def correct(body: _Edits) -> dict[str, str]:
        try:
            edits = list(map(parse_edit, body.edits))
        except ValueError as error:
            cause = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(f"The edit cannot be used: {cause}.") from error
        last = store.apply(edits)[-1]
        return {"message": f"Saved: {last.edit}. {last.note or ''}".strip()}

    @app.post(f"/{secret}/undo")
    def undo(body: _Undo) -> dict[str, str]:
        return {"message": f"Undone: {store.undo(body.count).edit}."}

    return app
