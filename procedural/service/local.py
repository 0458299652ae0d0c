"""The service on a Ray of its own, on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from procedural.core.errors import ModelError, first_line
from procedural.core.settings import Settings
from procedural.distributed.session import connected
from procedural.service import limits

# Serve reads these when it is imported. serve/config.yaml says what a cluster needs of them.
ENVIRONMENT = {
    "RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": "procedural.service.guards.for_proxy",
    "RAY_SERVE_LOG_TO_STDERR": "0",
}


@contextmanager
def running(graphs: str | None, settings: Settings, host: str, port: int) -> Iterator[None]:
    """Requests that are under way when the block ends are answered first."""
    os.environ.update(ENVIRONMENT, RAY_ADDRESS="local", RAY_AUTH_MODE="token")
    with connected():
        from ray import serve

        from procedural.service.application import application

        logging.getLogger("ray.serve").addFilter(lambda line: line.levelno >= logging.ERROR)
        try:
            serve.start(
                http_options={"host": host, "port": port, "request_timeout_s": limits.REQUEST_S},
                logging_config={"log_level": "WARNING", "enable_access_log": False},
            )
            serve.run(application(graphs, settings), name="procedural")
        except RuntimeError as error:
            cause = str(error).strip().rpartition("\n")[2] or first_line(error)
            raise ModelError(f"The service did not start: {cause}") from error
        try:
            yield
        finally:
            serve.delete("procedural")
