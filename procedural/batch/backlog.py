"""What is left to do in a batch, and which piece of it comes next.

A task is built from the cache alone. If it misses model output, its requests wait here for their
model, and it is built again as soon as they are all answered. No task waits for another.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any, Literal, NamedTuple

from procedural.backends.models import Role
from procedural.batch.builder import failed
from procedural.batch.manifest import Entry
from procedural.batch.model_worker import Failure
from procedural.batch.pending import Chunk, Pending
from procedural.batch.tasks import Task

Kind = Literal["build"] | Role

_NOT_KEPT = (
    "Model output that one worker stored, another did not find. Give every node the same cache"
    " and the same model folders."
)


class Job(NamedTuple):
    """Tasks to build, or chunks of requests for one model."""

    number: int
    kind: Kind
    items: Sequence[Any]


class Backlog:
    """Large tasks go first and are seen through, so that only small ones are left at the end."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.entries: dict[str, Entry] = {}
        self._tasks = {task.slug: task for task in tasks}
        self._queues: dict[Kind, list[tuple[int, str, int, Task | Chunk]]] = defaultdict(list)
        self._unanswered = Counter[str]()
        self._asked: dict[str, str] = {}  # The checksum of each task's last requests.
        self._numbers = count()

    @property
    def unfinished(self) -> int:
        return len(self._tasks) - len(self.entries)

    def waiting(self, kind: Kind) -> int:
        return len(self._queues[kind])

    def take(self, kind: Kind, size: int) -> Job | None:
        """A job of about `size` tasks or requests, if any are waiting."""
        queue, items = self._queues[kind], []
        while queue and size > 0:
            *_, item = heappop(queue)
            if item.slug not in self.entries:
                items.append(item)
                size -= item.requests if isinstance(item, Chunk) else 1
        return Job(next(self._numbers), kind, items) if items else None

    def put_back(self, job: Job) -> None:
        for item in job.items:
            self._put(job.kind, item)

    def renumbered(self, job: Job) -> Job:
        """The same work, of whose earlier attempts the ledger knows nothing."""
        return job._replace(number=next(self._numbers))

    def finish(self, job: Job, results: Iterable[Any]) -> None:
        if job.kind == "build":
            self.record_builds(results)
        else:
            self._record_answers(job.items, results)

    def record_builds(self, results: Iterable[Entry | Pending]) -> None:
        for result in results:
            if isinstance(result, Entry):
                self.entries[result.slug] = result
            elif self._asked.get(result.slug) == result.checksum:
                self._fail(result.slug, _NOT_KEPT)
            else:
                self._asked[result.slug] = result.checksum
                self._unanswered[result.slug] = len(result.chunks)
                for chunk in result.chunks:
                    self._put(result.role, chunk)

    def _record_answers(self, chunks: Iterable[Chunk], failures: Iterable[Failure]) -> None:
        for failure in failures:
            self._fail(failure.slug, failure.cause)
        for chunk in chunks:
            self._unanswered[chunk.slug] -= 1
            if not self._unanswered[chunk.slug]:
                self._put("build", self._tasks[chunk.slug])

    def _put(self, kind: Kind, item: Task | Chunk) -> None:
        size = self._tasks[item.slug].sources
        heappush(self._queues[kind], (-size, item.slug, next(self._numbers), item))

    def _fail(self, slug: str, cause: str) -> None:
        self.entries.setdefault(slug, failed(self._tasks[slug], cause))
