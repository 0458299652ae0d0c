"""The rows of CSV, TSV and xlsx files, as text, and the header among them."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any

from procedural.core.errors import InputError, first_line
from procedural.sources import limits
from procedural.sources.decoding import lines_of
from procedural.sources.tabular.columns import Columns, find_columns, tidy

_HEADER_ROWS = 50

Row = tuple[int, list[str]]  # With its number.


@dataclass(frozen=True)
class Table:
    place: str  # A row's number follows it in a message.
    columns: Columns
    rows: Iterator[Row]


def delimited_table(text: str, name: str) -> Table:
    """The separator is the one under which some row is a header."""
    for separator in ",;\t|":
        with suppress(csv.Error):
            header = _header(_records(text, name, 0, delimiter=separator, strict=False))
            if not header:
                continue
            number, columns = header
            # Whisper quotes nothing, so a quotation mark in its TSV is speech.
            literal = separator == "\t" and columns.is_transcript and '"text"' not in text[:4096]
            quoting = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
            rows = _records(text, name, number, delimiter=separator, strict=True, quoting=quoting)
            return Table(f"{name}, line", columns, _body(rows, columns))
    raise _no_header(name)


def workbook_tables(content: bytes, name: str) -> Iterator[Table]:
    """One for each visible sheet that has a header."""
    import openpyxl  # It is slow to import. With defusedxml installed, it expands no entities.

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.check(name, unpacked >> 20, limits.COLLECTION_BYTES >> 20, "MiB when unpacked")
        with warnings.catch_warnings(action="ignore"):  # Of styles and other parts that we skip.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook can raise nearly anything.
        raise _damaged(name, error) from error
    found = False
    for sheet in book.worksheets:
        rows = _sheet_rows(sheet, name)
        if sheet.sheet_state == "visible" and (header := _header(rows)):
            found = True
            yield Table(f"{name}, sheet {sheet.title!r}, row", header[1], _body(rows, header[1]))
    if not found:
        raise _no_header(name)


def _records(text: str, name: str, skip: int, **dialect: Any) -> Iterator[Row]:
    lines = (f"{line.rstrip(' ')}\n" for _, line in islice(lines_of(text, name), skip, None))
    reader, number = csv.reader(lines, skipinitialspace=True, **dialect), skip + 1
    try:
        for cells in reader:
            yield number, cells
            number = skip + reader.line_num + 1
    except csv.Error as error:
        if not dialect["strict"]:
            raise
        problem = (
            f"{name}, line {number}: its quotation marks do not pair up ({error}). Correct it."
        )
        raise InputError(problem) from error


def _sheet_rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            limits.check(name, number, limits.LINES, "rows")
            yield number, [_cell(value) for value in values[: limits.COLUMNS]]
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise _damaged(name, error) from error


def _cell(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _header(rows: Iterator[Row]) -> tuple[int, Columns] | None:
    for number, cells in islice(rows, _HEADER_ROWS):
        if columns := find_columns(cells[: limits.COLUMNS]):
            return number, columns
    return None


def _body(rows: Iterator[Row], columns: Columns) -> Iterator[Row]:
    """Without empty rows, and the header again where files were joined."""
    for number, cells in rows:
        values = [tidy(cell) for cell in cells]
        if any(values) and values[: len(columns.names)] != columns.names:
            yield number, values + [""] * (len(columns.names) - len(values))


def _no_header(name: str) -> InputError:
    return InputError(
        f"{name}: no header in its first {_HEADER_ROWS} rows. An event log needs the columns"
        " `case` and `step`, and may have `time` or `position`. A transcript needs `start` and"
        " `text`."
    )


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: not a whole xlsx workbook ({first_line(error)}). Save it again.")
