"""What a language model and an encoder behind an OpenAI-compatible server share."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import TypeVar

import openai

from procedural.core.errors import InputError, ModelError, first_line
from procedural.core.settings import Runtime, without_credentials

KEY_VARIABLE = "OPENAI_API_KEY"

_FIRST_CONTACT_S = 10
# What the client lets through when a reply has status 200 but is not the API's.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

T = TypeVar("T")
R = TypeVar("R")


class Served:
    """Making one checks that the server can be reached."""

    def __init__(self, name: str, url: str, runtime: Runtime) -> None:
        self._name = name
        self._server = f"The server at {without_credentials(url)}"
        self._runtime = runtime
        self._slots = threading.Semaphore(runtime.concurrency)  # Shared by all calling threads.
        # The client retries time-outs, 429 and 5xx with back-off, and honours Retry-After.
        self._client = openai.OpenAI(
            base_url=url,
            api_key=os.environ.get(KEY_VARIABLE) or "none",
            timeout=runtime.timeout_s,
            max_retries=runtime.retries,
        )
        self._stated_tokens = self._stated_context()

    def load(self) -> None:
        """The server holds the weights."""

    def _stated_context(self) -> int | None:
        """Make first contact. Some servers list their models, and a few with their context."""
        brief = self._client.with_options(
            max_retries=0, timeout=min(_FIRST_CONTACT_S, self._runtime.timeout_s)
        )
        try:
            with suppress(openai.APIStatusError, *MALFORMED):
                served = (model for model in brief.models.list().data if model.id == self._name)
                return int(getattr(next(served, None), "max_model_len", 0))
        except openai.APIConnectionError as error:
            raise InputError(
                f"{self._server} cannot be reached ({first_line(error.__cause__ or error)})."
                " Check that it is running, and the URL, which usually ends in /v1."
            ) from error
        return None

    def _concurrently(self, ask: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[int, R]]:
        """Results as they arrive. After a failure, requests in flight still yield theirs."""

        def in_a_slot(item: T) -> R:
            with self._slots:
                return ask(item)

        pool = ThreadPoolExecutor(self._runtime.concurrency)
        try:
            asked = {pool.submit(in_a_slot, item): index for index, item in enumerate(items)}
            for future in as_completed(asked):
                index = asked.pop(future)
                if failure := future.exception():
                    pool.shutdown(cancel_futures=True)
                    for other, index in asked.items():
                        if not other.cancelled() and not other.exception():
                            yield index, other.result()
                    raise failure
                yield index, future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the client's errors into ours: the user's to fix, or the server's."""
        try:
            yield
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise InputError(f"{self._server} refused the key. Set {KEY_VARIABLE}.") from error
        except (
            openai.RateLimitError,
            openai.InternalServerError,
            openai.APIConnectionError,
        ) as error:
            raise ModelError(
                f"{self._server} still failed after {self._runtime.retries} retries"
                f" ({first_line(error)[:200]}). Run again to resume."
            ) from error
        except (openai.APIError, *MALFORMED) as error:
            raise InputError(
                f"{self._server} gave no usable answer for the model {self._name}"
                f" ({first_line(error)[:200]}). Check the name, and the URL,"
                " which usually ends in /v1."
            ) from error
