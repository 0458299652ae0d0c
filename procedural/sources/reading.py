"""Reading a user's files, with Whisper for those that hold sound."""

import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from procedural.backends.cache import Cache
from procedural.backends.models import Models
from procedural.core import storage
from procedural.core.errors import InputError, SetupError
from procedural.core.records import ListedStep, Segment, Source
from procedural.core.settings import Settings
from procedural.sources import limits
from procedural.sources.decoding import read_bytes
from procedural.sources.files import Reader
from procedural.sources.timed.cues import Cue
from procedural.sources.videos import fetched

_SEGMENTS = TypeAdapter(list[Segment])
_KIND = "transcripts"
_SENTENCE_INSIDE_LINE = re.compile(r"\w{2}[.!?] +[^\W\d]|, (?:and )?then ")
_LONGEST_STEP = 12  # Words.


def read_sources(
    *inputs: storage.Location,
    skip: Collection[storage.Location] = (),
    settings: Settings | None = None,
) -> list[Source]:
    """The sources in files, folders and online videos, apart from the files in `skip`.

    A file or record that cannot be read is returned as a source with an `error`. Of `settings`,
    `language` chooses among caption tracks, and `transcriber` and `cache` serve audio and video.

    Raises:
        InputError: a path is missing, nothing can be read, or two sources of a task share an id.
    """
    settings = settings or Settings()
    return reader_for(settings).read([fetched(os.fspath(one), settings) for one in inputs], skip)


def read_runs(inputs: Sequence[str]) -> list[Source]:
    """Records of what was done. Text has a step a line unless it is prose. Sound is not heard."""

    def listed(source: Source) -> Source:
        if source.steps is not None or source.text is None or _is_prose(source.text):
            return source
        steps = (ListedStep(gist=line.strip()) for line in source.text.split("\n") if line.strip())
        return source.model_copy(update={"steps": tuple(steps)})

    return list(map(listed, reader_for(Settings(), transcribes=False).read(inputs)))


def _is_prose(text: str) -> bool:
    """Whether many of its sentences do not start a line, or it is one long line."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_long = len(lines) == 1 and len(text.split()) > _LONGEST_STEP
    return is_long or 2 * len(_SENTENCE_INSIDE_LINE.findall(text)) >= max(1, len(lines))


def reader_for(settings: Settings, *, transcribes: bool = True) -> Reader:
    return Reader(_Transcripts(settings).of if transcribes else lambda _: (), settings.language)


class _Transcripts:
    """From the cache, by a file's content, or else from the model and then into the cache."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._cache = settings, Cache(settings.cache)

    def of(self, file: str) -> list[Cue]:
        model = Models(self._settings).identity(self._settings.transcriber)
        with _on_disk(file) as path:
            key = {"model": model, "sha256": _checksum(path, file)}
            heard = self._cache.get_many(_KIND, {file: key}, _SEGMENTS.validate_json).get(file)
            if heard is None:
                heard = self._transcribe(path, file)
                self._cache.put(_KIND, key, _SEGMENTS.dump_json(heard))
        return [Cue(segment.start, segment.end, [segment.text]) for segment in heard]

    def _transcribe(self, path: Path, name: str) -> list[Segment]:
        if not find_spec("av"):
            raise InputError(
                f"{name}: audio and video need the extra `audio`. Install it, as with"
                " `pip install '.[audio]'` in the checkout, or give captions."
            )
        from procedural.backends.sound import Sound

        with Sound(path, name) as sound:
            return list(self._whisper.transcribe(sound))

    @cached_property
    def _whisper(self) -> Any:
        from procedural.backends.whisper import Whisper

        try:
            storage.check_writable(self._settings.cache)
            return Whisper(self._settings.transcriber)
        except InputError as error:
            raise SetupError(str(error)) from error


def _checksum(path: Path, name: str) -> str:
    try:
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}). Check the path.") from error


@contextmanager
def _on_disk(file: str) -> Iterator[Path]:
    """A recording may be larger than memory."""
    packed = file.lower().endswith(".gz")
    if not packed and not storage.is_url(file):
        yield Path(storage.absolute(file))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording")
        if packed:
            path.write_bytes(read_bytes(file, limits.COLLECTION_BYTES))
        else:
            storage.download(file, path)
        yield path
