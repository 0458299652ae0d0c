"""The one shape of every error."""

from collections.abc import Mapping

from starlette.responses import Response

from procedural.core.records import Record
from procedural.query.matches import Match
from procedural.service.limits import RETRY_AFTER_S

BUSY = "The service is busy, or part of it is restarting. Try again."


class BusyError(Exception):
    """The same request may succeed later. The message is for the client."""


class Problem(Record):
    message: str
    matches: tuple[Match, ...] = ()


class Refusal(Record):
    error: Problem


def refuse(
    status: int,
    message: str,
    headers: Mapping[str, str] | None = None,
    matches: tuple[Match, ...] = (),
) -> Response:
    implied = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(RETRY_AFTER_S)}}
    body = Refusal(error=Problem(message=message, matches=matches)).model_dump_json()
    return Response(
        body, status, {**implied.get(status, {}), **(headers or {})}, "application/json"
    )
