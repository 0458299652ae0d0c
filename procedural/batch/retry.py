"""Finding the one item that fails a batch, even if it fails by ending the process."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from procedural.core.errors import InputError, ModelError, StorageError, first_line

T = TypeVar("T")

MAX_CRASHES = 3  # More than one, since a worker may also die of its node's loss.


class Ledger(Protocol):
    """It lives in another process than the work."""

    def begin(self, key: str) -> int:
        """How many attempts under this key began before, and never ended."""

    def end(self, key: str) -> None: ...


class ModelDownError(ModelError):
    """The model fails whatever it is asked, so no item is to blame."""


@dataclass(frozen=True)
class Attempts:
    """`key` is the same each time that the same work is tried."""

    ledger: Ledger
    key: str

    def of(self, part: object) -> "Attempts":
        return Attempts(self.ledger, f"{self.key}/{part}")

    def run(self, work: Callable[[], object], max_crashes: int = MAX_CRASHES) -> str | None:
        """Do the work, or else say why it cannot be done."""
        if (crashes := self.ledger.begin(self.key)) >= max_crashes:
            return f"Its worker died {crashes} times, perhaps for want of memory."
        try:
            work()
        except (StorageError, ModelDownError):
            raise
        except Exception as error:  # Whatever one item does, the others must go on.
            return explained(error)
        finally:
            self.ledger.end(self.key)
        return None

    def halving(
        self, items: Sequence[T], work: Callable[[Sequence[T]], object]
    ) -> Iterator[tuple[T, str]]:
        """Each item that fails alone, with the cause. A batch too large for memory so shrinks."""
        cause = self.run(lambda: work(items), MAX_CRASHES if len(items) == 1 else 1)
        if cause and len(items) == 1:
            yield items[0], cause
        elif cause:
            middle = len(items) // 2
            yield from self.of(0).halving(items[:middle], work)
            yield from self.of(1).halving(items[middle:], work)


def explained(error: Exception) -> str:
    if isinstance(error, InputError | ModelError):
        return str(error)
    return f"{type(error).__name__}: {first_line(error)}"
