"""Closing a connection whose request does not come. Uvicorn waits for a header for ever."""

import asyncio
from typing import Any

from uvicorn.protocols.http import auto

from procedural.service import limits

_Protocol: Any = auto.AutoHTTPProtocol


class HeaderDeadline(_Protocol):  # type: ignore[misc]
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def _watch(self) -> None:
        is_answering = self.cycle is not None and not self.cycle.response_complete
        if is_answering and self._deadline:
            self._deadline.cancel()
            self._deadline = None
        elif not is_answering and not self._deadline:
            self._deadline = self.loop.call_later(limits.HEADER_WAIT_S, self.transport.close)


def close_slow_connections() -> None:
    """Serve has no setting for its proxy's protocol, which Uvicorn looks up by this name."""
    auto.AutoHTTPProtocol = HeaderDeadline
