"""Finding a model's files, in a folder, in a bucket or on the Hugging Face Hub."""

from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import DryRunError, LocalEntryNotFoundError
from rich.filesize import decimal
from safetensors import SafetensorError
from tqdm import tqdm

from procedural.core import progress, storage
from procedural.core.errors import InputError, ModelError, first_line
from procedural.core.hashing import digest

LOAD_ERRORS = (OSError, RuntimeError, SafetensorError, ValueError)

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = ["*.safetensors"]  # Other formats are pickles, which can run code.
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "original/*", "consolidated*"]
_HUB_ERRORS = (OSError, ValueError, DryRunError, httpx2.HTTPError)


@dataclass(frozen=True)
class ModelFiles:
    """A model whose configuration and tokenizer are in `folder`. Its weights may not be yet."""

    name: str
    folder: Path
    missing: dict[str, int] = field(default_factory=dict)  # File name to bytes.

    def download(self) -> Path:
        """Fetch the weights that are missing, and return the folder."""
        size = sum(self.missing.values())
        title = f"Downloading {self.name} ({decimal(size)}) to {constants.HF_HUB_CACHE}"
        with progress.bar(title, size) as advance:

            class Reporter(tqdm):  # type: ignore[misc]
                """The hub reports progress only to a tqdm."""

                def __init__(self, **options: Any) -> None:
                    super().__init__(disable=True)
                    advance(options.get("initial", 0))

                def update(self, n: float | None = 1) -> None:
                    advance(n or 0)

            try:
                for file in self.missing:  # A snapshot's folder is named after its commit.
                    hf_hub_download(self.name, file, revision=self.folder.name, tqdm_class=Reporter)
            except _HUB_ERRORS as error:
                raise ModelError(
                    f"The download of {self.name} failed ({first_line(error)}). Run again to retry."
                ) from error
        return self.folder

    def derived_folder(self, kind: str) -> Path:
        """Where to keep what is made from the weights. Other weights get another folder."""
        files = {str(file.resolve()): file.stat() for file in self.folder.glob(_WEIGHTS[0])}
        versions = sorted([name, s.st_size, s.st_mtime_ns] for name, s in files.items())
        return Path(constants.HF_HOME, "procedural", kind, digest(versions)[:16])


def locate(name: str) -> ModelFiles:
    """Check that a model exists, without the slow download. A cached one needs no network."""
    if storage.is_url(name):
        files = ModelFiles(name, _mirrored(name))
    elif (folder := Path(name).expanduser()).is_dir():
        files = ModelFiles(name, folder)
    else:
        files = _on_hub(name)
    if not files.missing and not any(files.folder.rglob(_WEIGHTS[0])):
        raise InputError(f"The model {name} has no .safetensors weights. Choose one that has.")
    return files


def _mirrored(url: str) -> Path:
    """A copy of a remote folder, beside the Hub's models. A changed folder gets a new one."""
    versions = storage.versions_below(url)
    folder = Path(constants.HF_HOME, "procedural", digest([url, versions])[:16])
    for name in versions:
        # A key may hold "..", which must not lead out of the folder.
        unwanted = any(fnmatch(name, pattern) for pattern in [*_OTHER_RUNTIMES, "*../*"])
        wanted = any(fnmatch(name, pattern) for pattern in _SMALL_FILES + _WEIGHTS)
        if wanted and not unwanted and not (folder / name).exists():
            progress.say(f"Downloading {storage.join(url, name)}")
            storage.download(storage.join(url, name), folder / name)
    return folder


def _on_hub(name: str) -> ModelFiles:
    try:
        with suppress(LocalEntryNotFoundError):
            return ModelFiles(
                name, Path(_snapshot(name, _SMALL_FILES + _WEIGHTS, local_files_only=True))
            )
        weights = _snapshot(name, _WEIGHTS, dry_run=True)
        missing = {file.filename: file.file_size for file in weights if file.will_download}
        return ModelFiles(name, Path(_snapshot(name, _SMALL_FILES)), missing)
    except _HUB_ERRORS as error:
        raise InputError(
            f"The model {name} is not a folder, and the Hugging Face Hub did not give it"
            f" ({first_line(error.__cause__ or error)}). Check its name and your connection;"
            " a gated model also needs HF_TOKEN."
        ) from error


def _snapshot(name: str, patterns: list[str], **options: Any) -> Any:
    return snapshot_download(
        name, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES, **options
    )
