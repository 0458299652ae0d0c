"""The limits on a user's files. docs/inputs.md states the same."""

from procedural.core.errors import InputError

SOURCE_BYTES = 32 << 20  # A file of one source.
COLLECTION_BYTES = 256 << 20  # A file of many, unpacked.
XES_BYTES = 2 << 30  # Unpacked. XML takes ten times the room of a table.
LINES = 2_000_000
CUES = 200_000
SOURCES = 200_000  # In one file.
LINE_CHARACTERS = 100_000
RECORD_CHARACTERS = 16_000_000
VALUES = 2_000_000  # In one JSON or XML document. Each takes 20 times its text in memory.
NESTING = 200
COLUMNS = 256
PAGES = 1000


def check(place: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{place}: more than the limit of {limit:,} {things}. Split the file.")
