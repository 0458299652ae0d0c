"""Who may ask, and how much they may send.

The guards stand in the gateway, so that they hold however it is deployed. They also stand in
Serve's proxy, which would otherwise take in a body of any size, and refuse in plain text.
"""

import asyncio
import ipaddress
import os
import re
import secrets

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from procedural.service import limits
from procedural.service.metrics import Exposition, Metrics
from procedural.service.refusals import BUSY, refuse
from procedural.service.slow_clients import close_slow_connections

TOKEN_VARIABLE = "PROCEDURAL_TOKEN"

_PROBES = ("/healthz", "/readyz", "/-/healthz")
_TOO_LARGE = f"The body is larger than the limit of {limits.BODY_BYTES >> 20} MiB."


def for_gateway() -> list[Middleware]:
    return [Middleware(kind) for kind in (Metrics, Admission, Exposition, BodyLimit)]


def for_proxy() -> list[Middleware]:
    """Serve puts the last outermost. It calls this before its proxy listens."""
    close_slow_connections()
    return [Middleware(ProxyErrors), *reversed(for_gateway())]


def configured_token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def denial(scope: Scope, token: str) -> Response | None:
    """Without a token, the name must be loopback too, or a web page could point its own at us."""
    headers = Headers(scope=scope)
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        same = secrets.compare_digest(given.strip().encode("latin-1"), token.encode())
        return (
            None if same and scheme.lower() == "bearer" else refuse(401, "Send the bearer token.")
        )
    hosts = [
        (scope.get("server") or [""])[0],
        re.sub(r":\d+$", "", headers.get("host", "localhost")),
    ]
    if all(map(is_loopback, hosts)):
        return None
    return refuse(403, f"Without {TOKEN_VARIABLE}, the service answers only at a loopback address.")


class Admission:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._token = app, configured_token()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] == "http" and scope["path"] not in _PROBES
        refusal = denial(scope, self._token) if guarded else None
        await (refusal or self._app)(scope, receive, send)


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=list(scope.get("headers", ())))
        if "content-length" not in headers and "transfer-encoding" not in headers:
            return await self._app(scope, receive, send)
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            return await refuse(413, _TOO_LARGE)(scope, receive, send)
        try:
            body = await asyncio.wait_for(_read(receive), limits.BODY_WAIT_S)
        except TimeoutError:
            return await refuse(408, "The body came too slowly.")(scope, receive, send)
        if body is None:
            return await refuse(413, _TOO_LARGE)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


class ProxyErrors:
    """Serve sheds and times out in plain text, and says nothing when a replica dies."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def unless_serve_refused(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                kind = Headers(raw=list(message["headers"])).get("content-type")
                started = message["status"] < 400 or kind == "application/json"
            if started:
                await send(message)

        await self._app(scope, receive, unless_serve_refused)
        return None if started else await refuse(503, BUSY)(scope, receive, send)


async def _read(receive: Receive) -> bytes | None:
    """None once it is too large."""
    body, more = bytearray(), True
    while more and len(body) <= limits.BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    return bytes(body) if len(body) <= limits.BODY_BYTES else None
