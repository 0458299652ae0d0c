"""manifest.json: what became of each task. Equal work gives equal bytes, however it was resumed."""

from operator import not_
from typing import Literal, Self

from pydantic import Field, ValidationError
from pydantic_core import from_json

from procedural.core import storage
from procedural.core.errors import InputError, describe
from procedural.core.records import Record

MANIFEST, FORMAT = "manifest.json", 1


class Entry(Record):
    task: str
    slug: str = Field(pattern=r"^[^./\\]+$")
    status: Literal["ok", "failed"]
    error: str | None = None
    sources: int
    used: int | None = None
    steps: int | None = None
    tokens: int | None = Field(default=None, description="That the language model read and wrote.")
    reply_tokens: int | None = Field(default=None, description="Those of them that it wrote.")
    unapplied: tuple[str, ...] = Field(default=(), exclude_if=not_, description="Of its edits.")


class Manifest(Record):
    format: Literal[1] = 1
    tasks: tuple[Entry, ...] = ()
    problems: tuple[str, ...] = Field(default=(), description="With files, not with tasks.")

    @classmethod
    def load(cls, folder: storage.Location) -> Self:
        """The manifest in a folder. It is empty if there is none."""
        location, (stored,) = storage.join(folder, MANIFEST), storage.read_each(folder, [MANIFEST])
        try:
            fields = from_json(stored or b'{"tasks": []}')
            version = fields.get("format") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > FORMAT:
                raise InputError(f"{location} has the newer format {version}. Upgrade procedural.")
            if "tasks" not in fields:
                raise ValueError('it has no "tasks"')
            return cls.model_validate(fields)
        except (TypeError, ValueError) as error:
            cause = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(
                f"{location} is not a manifest of ours ({cause}). Move it, or use another folder."
            ) from error

    def save(self, folder: storage.Location) -> None:
        content = self.model_dump_json(indent=1).encode() + b"\n"
        storage.write(storage.join(folder, MANIFEST), content)
