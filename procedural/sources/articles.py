"""From files of articles or step lists to `Procedure`s. Each section of an article is one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from pydantic import Field

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.procedures import Procedure
from procedural.core.records import ListedStep, Record
from procedural.sources.decoding import read_text
from procedural.sources.jsonl import bad_record, numbered_lines, parse_object
from procedural.sources.listing import as_unicode, list_files
from procedural.sources.schema_org import parse_page
from procedural.sources.wikihow_csv import parse_table

MAX_CORPUS_BYTES = 2 << 30  # The public wikihowSep.csv is over 1 GiB.

_RECORDS, _TABLES, _PAGES = (".jsonl", ".ndjson"), (".csv", ".tsv"), (".html", ".htm")
_PLAIN = (*_RECORDS, *_TABLES, *_PAGES)
_SUFFIXES = (*_PLAIN, *(f"{suffix}.gz" for suffix in _PLAIN))
_LABELS = ("edges", "ordered")


class _Section(Record):
    name: str | None = None
    steps: tuple[ListedStep, ...]


class _Article(Record):
    sections: tuple[_Section, ...] = Field(min_length=1)


@dataclass
class Corpus:
    """`problems` has a message for each file or record that could not be read."""

    procedures: list[Procedure] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_procedures(
    *inputs: storage.Location, task: str = "", needs_task: bool = False, labels: bool = True
) -> Corpus:
    """The step lists in files and folders, in their order.

    Args:
        task: the task of the records that name none.
        needs_task: whether a record that is left without one is a problem.
        labels: whether to read `edges` and `ordered`, which only training and scoring use.

    Raises:
        InputError: a path is missing, or nothing can be read.
    """
    corpus = Corpus()
    for file in list_files(inputs, _SUFFIXES):
        try:
            for place, default_id, record in _records(file):
                try:
                    fields = parse_object(record) if isinstance(record, str) else record
                    sections = _sections(fields, default_id, task, labels)
                    if needs_task and not sections[0].topic:
                        raise ValueError('it has no "task", and --task gives none')
                    corpus.procedures += sections
                except ValueError as error:
                    corpus.problems.append(bad_record(place, error))
        except InputError as error:
            corpus.problems.append(as_unicode(str(error)))
    if not corpus.procedures:
        empty = f"{', '.join(map(str, inputs))}: no step lists in it. Check the path."
        raise InputError(corpus.problems[0] if corpus.problems else empty)
    return corpus


def _records(file: str) -> Iterator[tuple[str, str, str | dict[str, Any]]]:
    """Each record of a file, with its place and the id that it gets if it has none."""
    name = as_unicode(file)
    path = PurePath(name[:-3] if name.lower().endswith(".gz") else name)
    suffix = path.suffix.lower()
    if suffix not in _PLAIN:
        raise InputError(f"{name}: not a format of step lists. Give {', '.join(_PLAIN)} files.")
    if suffix in _PAGES:
        yield name, path.stem, parse_page(read_text(file), name)
        return
    text = read_text(file, MAX_CORPUS_BYTES)
    for number, record in numbered_lines(text) if suffix in _RECORDS else parse_table(text, name):
        yield f"{name}, line {number}", f"{path.stem}:{number}", record


def _sections(record: dict[str, Any], default_id: str, task: str, labels: bool) -> list[Procedure]:
    id = default_id if record.get("id") in (None, "") else record["id"]
    shared = {"id": id, "task": record.get("task") or record.get("title") or task}
    if record.get("steps") is not None:
        keys = ("steps", "section", *(_LABELS if labels else ()))
        return [Procedure.model_validate(shared | {key: record.get(key) for key in keys})]
    if "sections" not in record:
        raise ValueError('it needs "steps" or "sections"')
    sections = _Article.model_validate(record).sections
    return [
        Procedure.model_validate(
            shared
            | {"section": section.name, "steps": section.steps}
            | ({"id": f"{id}#{number}"} if len(sections) > 1 else {})
        )
        for number, section in enumerate(sections, 1)
    ]
