"""What every worker of a batch is told, and where they leave data for each other."""

import os
import socket
import uuid
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from procedural.core import storage
from procedural.core.errors import InputError, StorageError
from procedural.core.settings import Settings


class Staged(NamedTuple):
    """Bytes in a file below `Plan.staging`."""

    file: str
    start: int
    stop: int


@dataclass(frozen=True)
class Plan:
    out: str
    settings: Settings
    task: str | None = None  # For the sources that name none.
    previous: str | None = None
    edits: str | None = None  # Without it, corrections are looked for beside the graphs.
    group: bool = False
    dry_run: bool = False
    embeds_few: bool = False  # Whether step lists and labels are embedded where a task is built.
    folder: str = field(default_factory=os.getcwd)  # Paths may be relative to it.
    host: str = field(default_factory=socket.gethostname)
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def staging(self) -> str:
        """Sources and requests wait here, so they pass through no driver and outlive any node."""
        return storage.join(self.out, ".staging")

    def stage(self, contents: Sequence[bytes]) -> list[Staged]:
        file = uuid.uuid4().hex
        if contents and not self.dry_run:
            storage.write(storage.join(self.staging, file), b"".join(contents))
        return [Staged(file, *span) for span in pairwise(accumulate(map(len, contents), initial=0))]

    def unstage(self, staged: Sequence[Staged]) -> list[bytes]:
        files, spans = [s.file for s in staged], [(s.start, s.stop) for s in staged]
        contents = storage.read_each(self.staging, files, spans)
        if None in contents:
            raise StorageError(f"{self.staging} has lost a file. Run one batch at a time on it.")
        return [content for content in contents if content is not None]

    def check_shared(self, hosts: set[str]) -> None:
        """Refuse to write to a folder of which each host would have its own."""
        if hosts <= {self.host} or self.dry_run:
            return
        for option, location in (("--out", self.out), ("--cache", self.settings.cache)):
            if not storage.is_url(location):
                raise InputError(
                    f"{option} {location} is a local folder, and the cluster has several hosts."
                    " Give an s3:// URL, or file:///PATH for a folder that all of them mount."
                )

    @property
    def working_folder(self) -> str:
        return self.folder if Path(self.folder).is_dir() else "."

    @contextmanager
    def on_worker(self) -> Iterator[None]:
        with chdir(self.working_folder), storage.patient(self.settings.cluster.patience_s):
            self.check_shared({socket.gethostname()})  # The cluster may have grown.
            yield
