"""Files by path or URL, through fsspec."""

import errno
import gzip
import os
import posixpath
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from procedural.core.errors import DiskFullError, InputError, StorageError, first_line

Location = str | os.PathLike[str]
T = TypeVar("T")

_LONGEST_PAUSE_S = 8
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_READ, _WRITTEN = "read", "written"
_FIXES = {_READ: "Check the path.", _WRITTEN: "Free it or choose another place."}

_patience_s: ContextVar[float] = ContextVar("patience_s", default=0)


@contextmanager
def patient(seconds: float) -> Iterator[None]:
    """Wait this long for a remote store that fails. The client's own retries last seconds."""
    token = _patience_s.set(seconds)
    try:
        yield
    finally:
        _patience_s.reset(token)


def is_url(location: Location) -> bool:
    return "://" in os.fspath(location)


def resolve(location: Location) -> tuple[AbstractFileSystem, str]:
    name = os.fspath(location)
    if not is_url(name):  # fsspec would take a "::" in a file's name for a chain of URLs.
        return LocalFileSystem(), Path(os.path.expanduser(name)).absolute().as_posix()  # noqa: PTH111
    try:
        filesystem, path = url_to_fs(name, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise InputError(f"{name}: cannot open this kind of URL. {first_line(error)}") from error
    return filesystem, path


def join(folder: Location, *names: str) -> str:
    return "/".join([os.fspath(folder).rstrip("/"), *names])


def parent(location: Location) -> str:
    return posixpath.dirname(os.fspath(location))


def absolute(location: Location) -> str:
    """One spelling for the several that a file can have."""
    filesystem, path = resolve(location)
    return (
        os.path.realpath(path) if isinstance(filesystem, LocalFileSystem) else os.fspath(location)
    )


def exists(location: Location) -> bool:
    return bool(_ask(location, _READ, lambda filesystem, path: filesystem.exists(path)))


def is_folder(location: Location) -> bool:
    return bool(_ask(location, _READ, lambda filesystem, path: filesystem.isdir(path)))


def files_below(folder: Location) -> list[str]:
    """The paths of all files below a folder, relative to it and sorted."""
    return sorted(_below(folder, detail=False))


def versions_below(folder: Location) -> dict[str, str]:
    """For each file below a remote folder, a text that changes when the file does."""
    return {name: _version(info) for name, info in _below(folder, detail=True).items()}


def version(location: Location) -> str | None:
    """A text that changes when the file does. None if there is no such file."""

    def look(filesystem: AbstractFileSystem, path: str) -> str | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return _version(filesystem.info(path))
        return None

    return _ask(location, _READ, look)


def folders_in(folder: Location) -> list[str]:
    def names(filesystem: AbstractFileSystem, path: str) -> list[str]:
        entries = filesystem.ls(path, detail=True)
        inner = (e["name"] for e in entries if e["type"] == "directory" or e.get("islink"))
        return [posixpath.basename(name.rstrip("/")) for name in inner]

    return _ask(folder, _READ, names)


def read(location: Location, limit: int | None = None, *, unzip: bool = False) -> bytes:
    """A file's bytes. One of more than `limit` bytes is refused without reading it all."""

    def start(filesystem: AbstractFileSystem, path: str) -> bytes:
        try:
            with filesystem.open(path, "rb", compression="gzip" if unzip else None) as file:
                if limit is not None and getattr(file, "size", 0) > limit:
                    raise _too_large(location, limit)
                return bytes(file.read(-1 if limit is None else limit + 1))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            problem = f"{location}: not a whole gzip file. Fetch or pack it again."
            raise InputError(problem) from error

    data = _ask(location, _READ, start)
    if limit is not None and len(data) > limit:
        raise _too_large(location, limit)
    return data


def read_each(
    folder: Location, names: Sequence[str], spans: Sequence[tuple[int, int]] = ()
) -> list[bytes | None]:
    """Files of ours, or a span of each, at once if the store is remote. None if one is missing."""
    found: dict[int, bytes | None] = {}  # What has come is not asked for again.

    def all_at_once(filesystem: AbstractFileSystem, path: str) -> None:
        missing = [at for at in range(len(names)) if at not in found]
        starts, stops = ([spans[at][end] if spans else None for at in missing] for end in (0, 1))
        # Or s3fs would first ask for each size, to read a large file in parts.
        whole = {"max_concurrency": 1} if "s3" in filesystem.protocol else {}
        paths = [join(path, names[at]) for at in missing]
        results = filesystem.cat_ranges(paths, starts, stops, on_error="return", **whole)
        for at, result in zip(missing, results, strict=True):
            if isinstance(result, bytes | FileNotFoundError):
                found[at] = result if isinstance(result, bytes) else None
        if len(found) < len(names):
            raise next(r for at, r in zip(missing, results, strict=True) if at not in found)

    if names:
        _ask(folder, _READ, all_at_once)
    return [found[at] for at in range(len(names))]


def download(location: Location, file: Path) -> None:
    """Copy a file that may be larger than memory. The copy appears whole."""
    draft = _draft_beside(file)
    try:
        _ask(location, _READ, lambda filesystem, path: filesystem.get_file(path, str(draft)))
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write(location: Location, data: bytes) -> None:
    """Write a file so that a reader finds the old content or the new, never a part."""
    write_together({os.fspath(location): data})


def write_together(files: Mapping[str, bytes]) -> None:
    """In order. On a disk, no file is replaced until there has been room for them all."""
    drafts: dict[str, Path] = {}

    def put(location: str, filesystem: AbstractFileSystem, path: str) -> None:
        if not isinstance(filesystem, LocalFileSystem):
            filesystem.pipe_file(path, files[location])  # One PUT, which a store applies whole.
            return
        drafts[location] = _draft_beside(Path(path))
        with drafts[location].open("wb") as file:
            file.write(files[location])
            file.flush()
            os.fsync(file.fileno())

    def replace(location: str, _: AbstractFileSystem, path: str) -> None:
        drafts[location].replace(path)

    try:
        for location in files:
            _ask(location, _WRITTEN, partial(put, location))
        for location in drafts:
            _ask(location, _WRITTEN, partial(replace, location))
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def remove(folder: Location) -> None:
    """Remove a folder of ours with all that is in it, and its parent if that leaves it empty."""

    def clear(filesystem: AbstractFileSystem, path: str) -> None:
        if filesystem.exists(path):
            filesystem.rm(path, recursive=True)
        if isinstance(filesystem, LocalFileSystem):
            with suppress(OSError):
                Path(path).parent.rmdir()

    _ask(folder, _WRITTEN, clear)


def check_writable(folder: Location) -> None:
    """Fail now, and not after the slow work, if a folder cannot be made or written to."""
    filesystem, path = resolve(folder)
    if not isinstance(filesystem, LocalFileSystem):
        probe = join(folder, f".{uuid.uuid4().hex}.tmp")
        write(probe, b"")
        _ask(probe, _WRITTEN, lambda filesystem, path: filesystem.rm_file(path))
        return
    # Unlike Path.exists, os.access does not raise inside a folder that may not be entered.
    nearest = next(at for at in (Path(path), *Path(path).parents) if os.access(at, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: not a folder that can be written to. Choose another.")


def _too_large(location: Location, limit: int) -> InputError:
    return InputError(f"{location}: larger than the limit of {limit >> 20} MiB. Split it.")


def _version(info: dict[str, Any]) -> str:
    return f"{info['size']} {info.get('ETag', info.get('mtime'))}"


def _below(folder: Location, *, detail: bool) -> dict[str, Any]:
    def find(filesystem: AbstractFileSystem, path: str) -> dict[str, Any]:
        found = filesystem.find(path, detail=detail)
        return {
            name[len(path) :].lstrip("/"): detail and found[name]
            for name in found
            if not name.endswith("/")  # S3's console marks a folder with an empty object.
        }

    return _ask(folder, _READ, find)


def _ask(location: Location, verb: str, request: Callable[[AbstractFileSystem, str], T]) -> T:
    filesystem, path = resolve(location)
    is_local = isinstance(filesystem, LocalFileSystem)
    deadline, pause = time.monotonic() + _patience_s.get(), 0.5
    while True:
        try:
            return request(filesystem, path)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # botocore, aiohttp and s3fs each have errors of their own.
            cause = getattr(error, "strerror", None) or first_line(error)
            problem = f"{location}: cannot be {verb} ({cause})."
            if getattr(error, "errno", None) in NO_ROOM:
                raise DiskFullError(f"{problem} Free some space, and run again.") from error
            if is_local or isinstance(error, FileNotFoundError | PermissionError):
                fix = _FIXES[verb] if is_local else "Check the bucket, the path and your rights."
                raise InputError(f"{problem} {fix}") from error
            if time.monotonic() >= deadline:
                fix = "Check the store, AWS_ENDPOINT_URL and the credentials, and run again."
                raise StorageError(f"{problem} {fix}") from error
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_S)


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex}.tmp")
