"""JSON with an object for each event, as a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from procedural.sources.tabular.columns import find_columns, tidy
from procedural.sources.tabular.rows import Row, Table

Numbered = tuple[int, dict[str, Any]]

_OF_A_RECORD = {"steps", "segments", "messages"}
_OF_NO_EVENT = {"task", "description"}  # A record with no content has these too.


def object_table(sample: Sequence[Any], objects: Iterable[Numbered], place: str) -> Table | None:
    """None unless the first objects, which are the `sample`, have a case and a step."""
    if not all(isinstance(one, dict) for one in sample):
        return None
    keys = list(dict.fromkeys(key for one in sample for key in one))
    columns = find_columns(keys)
    if _OF_A_RECORD & set(keys) or not columns or columns.case is None:
        return None
    is_record = "text" in keys and keys[columns.case] in ("id", "source")
    if is_record or {keys[at] for at in columns.steps} <= _OF_NO_EVENT:
        return None
    return Table(place, columns, _rows(objects, keys))


def _rows(objects: Iterable[Numbered], keys: Sequence[str]) -> Iterator[Row]:
    for number, one in objects:
        values = (one.get(key) for key in keys)
        yield number, [tidy(str(v)) if isinstance(v, str | int | float) else "" for v in values]
