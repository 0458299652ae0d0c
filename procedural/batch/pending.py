"""The model output that tasks wait for, cut into chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from procedural.backends.models import Role
from procedural.backends.requests import KINDS, Request
from procedural.batch.plan import Plan, Staged
from procedural.core.hashing import digest

_CHUNK_REQUESTS = 8


class Chunk(NamedTuple):
    """Some requests of one task."""

    slug: str
    requests: int
    staged: Staged


@dataclass(frozen=True)
class Pending:
    slug: str
    role: Role
    tokens: int  # That the language model will take for the whole task, or 0 if it has no part.
    checksum: str
    chunks: tuple[Chunk, ...]


def stage_requests(plan: Plan, slug: str, requests: Sequence[Request[Any]], tokens: int) -> Pending:
    kind, role = requests[0].kind, requests[0].role
    # A vector's last bits depend on its batch, so a task's texts stay together, as in `graph`.
    size = {"encoder": len(requests), "llm": 1}.get(role, _CHUNK_REQUESTS)
    parts = [requests[at : at + size] for at in range(0, len(requests), size)]
    contents = [to_json([kind, part]) for part in parts]
    chunks = zip(map(len, parts), plan.stage(contents), strict=True)
    checksum = digest([content.decode() for content in contents])
    return Pending(slug, role, tokens, checksum, tuple(Chunk(slug, *each) for each in chunks))


def unstage_requests(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[tuple[str, Request[Any]]]:
    """Each request, after the slug of its task."""
    for chunk, content in zip(chunks, plan.unstage([c.staged for c in chunks]), strict=True):
        kind, requests = from_json(content)
        yield from ((chunk.slug, KINDS[kind].model_validate(fields)) for fields in requests)
