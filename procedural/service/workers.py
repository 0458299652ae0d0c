"""What the routes need of the other deployments. Each call may raise `BusyError`."""

from collections.abc import Sequence
from typing import Any, Protocol

from procedural.backends.protocols import Vectors
from procedural.core.procedures import Procedure
from procedural.core.settings import Ordering


class Workers(Protocol):
    async def encode(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors from the sentence encoder."""

    async def predict(self, procedure: Procedure) -> tuple[str, dict[str, Any]]:
        """The step model's version, and its `relevance` and `before`."""

    async def embed(self, texts: Sequence[str]) -> tuple[str, Vectors]: ...

    async def decide(self, before: Any, ambiguous: Any, settings: Ordering) -> dict[str, Any]: ...

    def unready(self) -> list[str]:
        """The deployments that have no running replica. It blocks."""
