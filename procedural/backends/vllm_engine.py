"""A vLLM engine that takes prompts at any time, from any thread.

`LLM.generate` returns only when its slowest prompt is done, and the GPU runs emptier until then.
Here a new prompt joins the running batch at the engine's next step.
"""

import threading
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from procedural.backends.protocols import Schema
from procedural.core.errors import ModelError, first_line


class Engine:
    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        from vllm import LLM

        self._llm = LLM(str(folder), **options)
        self.context: int = self._llm.llm_engine.model_config.max_model_len
        self._arrivals: SimpleQueue[tuple[list[int], Any, Future[Any]]] = SimpleQueue()
        self._running: dict[str, Future[Any]] = {}
        self._ids = map(str, count())
        self._thread = ThreadPoolExecutor(1)  # vLLM's engine must not be called from two.
        self._no_run_waits = threading.Semaphore()

    def submit(
        self, prompt: list[int], schema: Schema | None = None, **sampling: int
    ) -> Future[Any]:
        """vLLM's `RequestOutput` for a greedy reply. Cancelling the future aborts the request."""
        from vllm import SamplingParams
        from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams

        parameters = SamplingParams(
            temperature=0,
            structured_outputs=StructuredOutputsParams(json=schema) if schema else None,
            output_kind=RequestOutputKind.FINAL_ONLY,
            **sampling,
        )
        future: Future[Any] = Future()
        self._arrivals.put((prompt, parameters, future))
        if self._no_run_waits.acquire(blocking=False):
            self._thread.submit(self._run_until_empty)
        return future

    def _run_until_empty(self) -> None:
        self._no_run_waits.release()
        while self._running or not self._arrivals.empty():
            self._admit()
            try:
                self._step()
            except Exception as error:  # No thread may be left to wait for ever.
                while self._running:
                    _fail(self._running.popitem()[1], error)

    def _admit(self) -> None:
        while not self._arrivals.empty():
            (prompt, parameters, future), id = self._arrivals.get(), next(self._ids)
            tokens = {"type": "token", "prompt_token_ids": prompt}
            try:
                self._llm.llm_engine.add_request(id, tokens, parameters)
            except Exception as error:
                _fail(future, error)
            else:
                self._running[id] = future

    def _step(self) -> None:
        engine = self._llm.llm_engine
        if cancelled := [id for id, future in self._running.items() if future.cancelled()]:
            engine.abort_request(cancelled)
            for id in cancelled:
                del self._running[id]
        for output in engine.step() if self._running else ():
            if output.finished and (future := self._running.pop(output.request_id, None)):
                with suppress(InvalidStateError):  # It was cancelled during this step.
                    future.set_result(output)


def _fail(future: Future[Any], error: Exception) -> None:
    with suppress(InvalidStateError):
        future.set_exception(ModelError(f"vLLM failed ({first_line(error)}). Run again to resume."))
