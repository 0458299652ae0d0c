"""From files to pieces: the sources of each title, staged for the worker that will build it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from procedural.batch.plan import Plan, Staged
from procedural.batch.retry import Attempts
from procedural.core import storage
from procedural.core.hashing import digest
from procedural.core.records import Source
from procedural.core.text import normal_form
from procedural.sources.bundles import Bundle, bundle
from procedural.sources.files import Reader
from procedural.sources.formats import KINDS
from procedural.sources.listing import as_unicode, list_files
from procedural.sources.names import SUFFIXES, parse_name
from procedural.sources.reading import reader_for

_PROBLEMS_OF_A_FILE = 20


class File(NamedTuple):
    bundle: Bundle
    folder: str  # The first below the input, or none.

    @property
    def location(self) -> str:
        return self.bundle.tracks[0]


class Title(NamedTuple):
    """Of the spellings of one task, the greatest is its name, as it is in `procedural graph`."""

    from_record: bool
    text: str


@dataclass(frozen=True)
class Piece:
    title: Title
    sources: int
    checksum: int  # A sum over the sources, so it does not depend on how they fell into pieces.
    staged: Staged


def find_files(inputs: Sequence[str], ours: Collection[str], language: str | None) -> list[File]:
    """The files to read, apart from those in the folders of `ours`."""
    apart = tuple(storage.absolute(folder).rstrip("/") + "/" for folder in ours)
    seen: set[str] = set()
    by_folder: dict[str, list[str]] = defaultdict(list)
    for given in inputs:
        root = storage.absolute(given).rstrip("/") + "/"
        within = tuple(folder for folder in apart if not root.startswith(folder))
        for location in list_files([given], SUFFIXES, kinds=KINDS):
            *folders, _ = location[len(given.rstrip("/")) + 1 :].split("/")
            if not (same := storage.absolute(location)).startswith(within) and same not in seen:
                seen.add(same)
                by_folder[as_unicode(folders[0]) if folders else ""].append(location)
    return [
        File(one, folder)
        for folder, files in by_folder.items()
        for one in bundle(files, set(inputs), language)
    ]


def read_files(plan: Plan, files: Sequence[File], attempts: Attempts) -> Iterator[Piece | str]:
    """The pieces, and a message for each source that is unreadable or has no task."""
    lines: dict[Title, list[str]] = defaultdict(list)
    reader = reader_for(plan.settings, transcribes=not plan.dry_run)
    for number, file in enumerate(files):
        problems: list[str] = []
        if cause := attempts.of(number).run(partial(_sort, plan, reader, file, lines, problems)):
            problems.append(f"{as_unicode(file.location)}: not read. {cause}")
        yield from problems[:_PROBLEMS_OF_A_FILE]
        if more := len(problems[_PROBLEMS_OF_A_FILE:]):
            yield f"{as_unicode(file.location)}: {more:,} more problems."
    places = plan.stage(["\n".join(records).encode() for records in lines.values()])
    for (title, records), staged in zip(lines.items(), places, strict=True):
        yield Piece(title, len(records), sum(int(digest(r), 16) for r in records), staged)


def staged_sources(plan: Plan, staged: Sequence[Staged]) -> list[Source]:
    lines = (line for content in plan.unstage(staged) for line in content.split(b"\n"))
    return [Source.model_validate_json(line) for line in lines]


def _sort(
    plan: Plan, reader: Reader, file: File, lines: dict[Title, list[str]], problems: list[str]
) -> None:
    placed = reader.read_bundle(file.bundle)
    titles = [_title(plan, file, source) for _, source in placed if not source.error]
    # A bad line names no task, but its neighbours may all name one.
    tasks = {normal_form(title.text): title.text for title in titles}
    of_bad_lines = Title(False, tasks.popitem()[1] if len(tasks) == 1 else "")
    for place, source in placed:
        title = of_bad_lines if source.error and titles else _title(plan, file, source)
        if normal_form(title.text):
            record = source.model_dump_json(exclude={"task"}, exclude_none=True)
            lines[title].append(record)
        elif not source.error:
            problems.append(
                f'{place}: it has no task. Give it a "task", put it in a folder named after its'
                " task, or use --task or --group."
            )
        if source.error:
            problems.append(source.error)


def _title(plan: Plan, file: File, source: Source) -> Title:
    if source.task and source.task.strip():
        return Title(True, source.task.strip())
    own = plan.group and (source.title or _as_words(file.folder or parse_name(file.location).stem))
    return Title(False, (plan.task or own or _as_words(file.folder)).strip())


def _as_words(name: str) -> str:
    """In a name with spaces, a hyphen is meant."""
    return name if " " in name else re.sub(r"[-_]+", " ", name)
