"""The public wikiHow tables: wikihowAll.csv, wikihowSep.csv, and goals labelled `ordered?`.

The first two were joined by a script, whose marks would tell a model the answer: a semicolon ends
each first step, and a method's number is glued to its title. Both are removed.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import groupby, islice
from typing import Any

from procedural.core.errors import InputError

Row = dict[str, str]
Numbered = tuple[int, dict[str, Any]]

_ARTICLES, _GOALS = {"title", "headline"}, {"goal", "steps"}
_LINES_ABOVE_HEADER = 20
_MAX_CELL_CHARACTERS = 1 << 24

_BETWEEN_GISTS = re.compile(r",\n|\n,|(?<=[.!?]),(?=[A-Z])")
# A comma that ends an explanation follows no word, and no lower-case word follows it.
_BETWEEN_EXPLANATIONS = re.compile(r"""(?<![^\n,;]),|(?<=[.!?:)"”]),(?! *[a-z0-9])""")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])")
_GLUED_NUMBER = re.compile(r"(?<=[A-Za-z]{2}[a-z)])\d{1,2}$")


def parse_table(text: str, name: str) -> Iterator[Numbered]:
    """A record for each list of steps, with the line that it starts on."""
    rows = list(_rows(text, name))
    if rows and rows[0][1].keys() >= _GOALS:
        yield from ((number, _goal(row)) for number, row in rows)
        return
    titles = {row["title"].strip() for _, row in rows}
    if rows and "sectionlabel" in rows[0][1]:
        for _, group in groupby(rows, lambda row: (row[1]["title"], row[1]["sectionlabel"])):
            numbers, steps = zip(*group, strict=True)
            yield numbers[0], _from_step_rows(steps) | {"task": _title(steps[0], titles)}
    else:
        for number, row in rows:
            yield number, {"task": _title(row, titles), "steps": _joined_steps(row)}


def _rows(text: str, name: str) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    lines = io.StringIO(text)
    above, delimiter, columns = _header(lines, name)
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    start = above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise csv.Error("more cells than the header has")
            # A lone cell is a note or a footer.
            if len(cells) > 1 and any(map(str.strip, cells)) and _names(cells) != columns:
                yield start, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {start}: not a whole row ({error}). Check its quotation marks."
        ) from error


def _header(lines: Iterator[str], name: str) -> tuple[int, str, list[str]]:
    """Read up to the header. Gives its line, the delimiter and the names of the columns."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t|":
            columns = _names(line.split(delimiter))
            if set(columns) >= _ARTICLES or set(columns) >= _GOALS:
                return number, delimiter, columns
    raise InputError(
        f"{name}: no header with the columns title and headline, or goal and steps."
        " Add one, or give the steps as JSON Lines."
    )


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell).lower() for cell in cells]


def _title(row: Row, titles: Collection[str]) -> str:
    title = row["title"].strip()
    bare = title[:-1]
    # Only its sibling tells that "Windows 72" is the second method for Windows 7.
    if re.search(r"\S\d$", title) and f"{bare}1" in titles and f"{bare}2" in titles:
        return bare
    return _GLUED_NUMBER.sub("", title)


def _joined_steps(row: Row) -> list[Row]:
    """Explanations that do not come out as one a step are left out, not guessed."""
    gists = _BETWEEN_GISTS.split(row["headline"].strip())
    explanations = _BETWEEN_EXPLANATIONS.split(row.get("text", ""))
    if len(explanations) != len(gists):
        explanations = [""] * len(gists)
    return [step for step in map(_step, gists, explanations) if step["gist"]]


def _from_step_rows(rows: tuple[Row, ...]) -> dict[str, Any]:
    label = rows[0]["sectionlabel"].strip()
    steps = [_step(row["headline"], row.get("text", "")) for row in rows]
    return {
        "section": None if label.lower() in ("", "steps") else label,
        "steps": [step for step in steps if step["gist"]],
    }


def _step(gist: str, explanation: str) -> Row:
    return {
        "gist": " ".join(gist.split()).strip(" ,;"),
        "explanation": " ".join(explanation.split()).strip(" ,;"),
    }


def _goal(row: Row) -> dict[str, Any]:
    task, _, section = row["goal"].strip().partition(" - ")
    return {
        "task": task,
        "section": section or None,
        "steps": [step for step in _BETWEEN_SENTENCES.split(row["steps"].strip()) if step],
        "ordered": row.get("ordered", "").strip() or None,
    }
