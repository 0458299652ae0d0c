"""A user's file as text, and its lines."""

import os
import re
from collections.abc import Iterator

import chardet

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.sources import limits

_LINE = re.compile(r"^.*", re.MULTILINE)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\u200e\u200f\ufeff]")  # Colour codes, and marks.


def read_text(location: storage.Location, limit: int = limits.COLLECTION_BYTES) -> str:
    """The file's text, in whatever encoding it was saved, with `\\n` for every line end."""
    data = read_bytes(location, limit)
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )["encoding"]
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise _not_text(location, data, error.start) from error
    if encoding is None:
        raise _not_text(location, data, max(0, data.find(b"\0")))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    limits.check(str(location), text.count("\n"), limits.LINES, "lines")
    return text


def read_bytes(location: storage.Location, limit: int) -> bytes:
    return storage.read(location, limit, unzip=os.fspath(location).lower().endswith(".gz"))


def lines_of(text: str, name: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, from 1."""
    for number, line in enumerate(_LINE.finditer(text), 1):
        if (length := line.end() - line.start()) > limits.LINE_CHARACTERS:
            limits.check(f"{name}, line {number}", length, limits.LINE_CHARACTERS, "characters")
        yield number, line[0]


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def _not_text(location: storage.Location, data: bytes, offset: int) -> InputError:
    line = data.count(b"\n", 0, offset) + 1
    return InputError(
        f"{location}, line {line}: a binary file, or damaged text. Save it as UTF-8 text."
    )
