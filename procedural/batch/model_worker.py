"""One model, kept open, that answers the requests of many tasks into the cache."""

import gc
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import procedural.pipeline.building  # noqa: F401  It defines every kind of request.
from procedural.backends.models import Models, Role
from procedural.backends.outputs import ModelOutputs
from procedural.backends.requests import Request
from procedural.batch.pending import Chunk, unstage_requests
from procedural.batch.plan import Plan
from procedural.batch.retry import Attempts, ModelDownError, explained
from procedural.core.errors import ModelError, StorageError


class Failure(NamedTuple):
    slug: str
    cause: str
    is_down: bool = False  # Whether the model is to blame, and not the task.


class _Asked(NamedTuple):
    slug: str
    request: Request[Any]


class ModelWorker:
    """Several threads may ask it at once."""

    def __init__(self, role: Role, turn: "threading.RLock") -> None:
        """It takes a `turn` to open, since vLLM then measures the GPU's free memory."""
        self._role, self._turn, self._was_opened = role, turn, False
        self._opened: ModelOutputs | None = None
        self._down: str | None = None  # Why the model fails whatever it is asked.
        self._opening, self._openings = threading.Lock(), 0

    def answer(self, plan: Plan, chunks: Sequence[Chunk], attempts: Attempts) -> Iterator[Failure]:
        with self._opening:
            if not self._was_opened:
                self._down = attempts.of("opening").run(lambda: self._open(plan))
                self._was_opened = True
        causes: dict[str, str] = {}
        with suppress(ModelDownError):
            if not self._down:
                self._supply(plan, chunks, attempts, causes)
        for slug in dict.fromkeys(chunk.slug for chunk in chunks):
            if slug in causes:
                yield Failure(slug, causes[slug])
            elif self._down:
                yield Failure(slug, f"The {self._role} is down. {self._down}", is_down=True)

    def _open(self, plan: Plan) -> None:
        self._opened = None  # Two of a model may not fit.
        gc.collect()
        models = Models(plan.settings)
        if self._role != "step_model":
            with self._turn:
                getattr(models, self._role).load()
        self._opened = ModelOutputs(models, plan.run)
        self._openings += 1

    def _supply(
        self, plan: Plan, chunks: Sequence[Chunk], attempts: Attempts, causes: dict[str, str]
    ) -> None:
        batches: dict[str, list[_Asked]] = defaultdict(list)
        for slug, request in unstage_requests(plan, chunks):
            batches[slug if self._role == "encoder" else request.kind].append(_Asked(slug, request))

        def fetch(items: Sequence[_Asked]) -> None:
            self._fetch(plan, [item for item in items if item.slug not in causes])

        for batch, items in batches.items():
            for item, cause in attempts.of(batch).halving(items, fetch):
                about = item.request.about
                causes.setdefault(item.slug, f"The {self._role} failed on {about!r}. {cause}")

    def _fetch(self, plan: Plan, items: Sequence[_Asked]) -> None:
        """If the model itself had broken, the items get a second try on the mended one."""
        for _ in range(2):
            openings = self._openings
            try:
                self._outputs().fetch([item.request for item in items])
            except (StorageError, ModelDownError):
                raise
            except Exception as error:
                # Its traceback holds the tensors that may have filled the memory.
                failure = ModelError(explained(error))
            else:
                return
            self._revive(plan)
            if self._openings == openings:
                break
        raise failure

    def _outputs(self) -> ModelOutputs:
        with self._opening:
            if self._down or not self._opened:
                raise ModelDownError(self._down)
            return self._opened

    def _revive(self, plan: Plan) -> None:
        """A dead engine is opened again. A model that even then fails an easy request is down."""
        with self._opening:  # The first thread mends it, and the others find it working.
            if self._down:
                raise ModelDownError(self._down)
            with suppress(Exception):
                self._probe()
                return
            try:
                self._open(plan)
                self._probe()
            except StorageError:
                raise
            except Exception as error:
                self._down = explained(error)
                raise ModelDownError(self._down) from error

    def _probe(self) -> None:
        assert self._opened
        models = self._opened.models
        match self._role:
            case "encoder":
                models.encoder.encode(["Stir"])
            case "llm":
                list(models.llm.generate([("Say hello.",)], 8, lambda _: None))
            case "reranker":
                models.reranker.score([("Stir", "now stir it")])
            case "ranker":
                list(models.ranker.score("Steps:", [" Stir"]))
            case "step_model":
                from procedural.step_model.model import StepModel

                StepModel.load(models.name("step_model")).relevance("cook", ["Stir"])
