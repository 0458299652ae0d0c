"""From paths to sources."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from pydantic import ValidationError

from procedural.core import progress, storage
from procedural.core.errors import InputError, NotASourceError, SetupError, StorageError, describe
from procedural.core.records import Source
from procedural.sources import limits
from procedural.sources.bundles import Bundle, bundle, read_info, say_the_same
from procedural.sources.decoding import read_text
from procedural.sources.formats import KINDS, Placed, Transcribe, read_file
from procedural.sources.listing import as_unicode, list_files
from procedural.sources.names import MEDIA, SUFFIXES, parse_name

_OURS = {"graph.json", "graph.html", "edits.yaml"}  # Or a rerun would list its own output.


class SourceList(list[Source]):
    """It remembers the files of other kinds in their folders, so that the graph can list them."""

    passed_over: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reader:
    """`language` chooses among the caption tracks of a video."""

    transcribe: Transcribe
    language: str | None = None
    passed_over: list[str] = field(default_factory=list)

    def read(
        self, inputs: Sequence[storage.Location], skip: Collection[storage.Location] = ()
    ) -> list[Source]:
        files = list_files(inputs, SUFFIXES, skip, KINDS, self.passed_over)
        bundles = bundle(files, {os.fspath(given) for given in inputs}, self.language)
        placed = [found for one in bundles for found in self.read_bundle(one)]
        sources = SourceList(source for _, source in placed)
        if not sources:
            raise InputError(f"{', '.join(map(str, inputs))}: no sources in it. Give {KINDS}.")
        if all(source.error for source in sources):
            others = f" Nor can the other {len(sources) - 1} be read." if len(sources) > 1 else ""
            raise InputError(f"{sources[0].error}{others}")
        _check_ids(placed)
        names = (PurePath(as_unicode(file)).name for file in self.passed_over)
        sources.passed_over = tuple(sorted(name for name in names if name not in _OURS))
        return sources

    def read_bundle(self, one: Bundle) -> list[Placed]:
        """Of its tracks, the best that has any content. One that says something else counts too."""
        placed: list[Placed] = []
        tried: list[Placed] = []
        for file in one.tracks:
            name, shown = parse_name(file), as_unicode(file)
            best = next((source for _, source in tried if _has_content(source)), None)
            if name.suffix in MEDIA and any(not source.error for _, source in tried):
                break  # Empty captions say that there is no speech to transcribe.
            if best and (name.video or name.role or one.info):
                continue
            found = self._read_track(file, one)
            if isinstance(found, list):
                placed += found
            elif best and _has_content(found) and not say_the_same(best, found):
                placed.append((shown, found.model_copy(update={"id": PurePath(shown).name})))
            else:
                tried.append((shown, found))
        tried.sort(key=lambda track: (not _has_content(track[1]), not track[1].error))
        for _, source in tried[1:]:
            if source.error:
                progress.say(f"Passed over a track: {source.error}")
        return [*tried[:1], *placed]

    def _read_track(self, file: str, one: Bundle) -> Source | list[Placed]:
        name = parse_name(file)
        fields = {"id": name.video or name.stem, "url": name.url, "title": name.title}
        try:
            content = read_file(file, self.transcribe)
            if isinstance(content, list):
                return content
            given = {key: value for key, value in content.items() if value is not None}
            return Source.model_validate(fields | given | _facts(one.info))
        except (SetupError, StorageError):
            raise
        except ValidationError as error:
            problem = f"{as_unicode(file)}: {describe(error)}."
        except InputError as error:
            if isinstance(error, NotASourceError) and not one.named:
                progress.say(f"Passed over {error}")
                self.passed_over.append(file)
                return []
            problem = as_unicode(str(error))
        return Source(id=fields["id"] or as_unicode(file), error=problem)


def read_steps(location: storage.Location) -> list[str]:
    """The key steps in a file, one a line."""
    lines = read_text(location, limits.SOURCE_BYTES).split("\n")
    if not (steps := [line.strip() for line in lines if line.strip()]):
        raise InputError(f"{location}: no steps in it. Write one key step a line.")
    return steps


def _facts(info: str | None) -> dict[str, object]:
    """A source is worth having without them."""
    try:
        return read_info(info) if info else {}
    except StorageError:
        raise
    except InputError as error:
        progress.say(f"Passed over {error}")
        return {}


def _has_content(source: Source) -> bool:
    return bool(source.steps or source.transcript)


def _check_ids(placed: Iterable[Placed]) -> None:
    seen: dict[tuple[str | None, str], str] = {}
    for place, source in placed:
        first = seen.setdefault((source.task, source.id), place)
        if first != place:
            raise InputError(
                f"Two sources have the id {source.id!r}: {first} and {place}. Rename or remove one."
            )
