"""`edits.yaml`: a list of corrections that a person can read and write."""

import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml
from pydantic import ValidationError

from procedural.core import storage
from procedural.core.errors import InputError, describe
from procedural.editing.edits import Edit, parse_edit
from procedural.sources.decoding import read_text

EDITS, FORMAT = "edits.yaml", "1"
MAX_EDITS, _MAX_BYTES = 1000, 1 << 20

_DASH = re.compile(r"^ *-\s", re.MULTILINE)
_START = f"""# Corrections, applied in order. `procedural graph --edits FILE` applies them again.
format: {FORMAT}
edits:
"""


class _Loader(yaml.BaseLoader):
    """Every value stays text, so that `no` and `1:30` are labels. No key hides another."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len({key.lower() for key in map(str, mapping)}) < len(node.value):
            problem = "a key comes twice, so a dash may be missing"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return mapping


def read_edits(location: storage.Location) -> list[Edit]:
    return _parse(read_text(location, _MAX_BYTES), location)


def with_edits(location: storage.Location, edits: Sequence[Edit]) -> bytes:
    """The file with lines added at the end, so that the person's own comments and layout stay."""
    text = read_text(location, _MAX_BYTES).rstrip() + "\n" if storage.exists(location) else ""
    text = text if text and _load(text, location) else text.lstrip() + _START
    wanted, written = [*_parse(text, location), *edits], [edit.written() for edit in edits]
    lines = yaml.safe_dump(written, allow_unicode=True, sort_keys=False, width=1 << 16)
    for indent in ("  ", "", "    "):
        with suppress(InputError):
            if _parse(longer := text + textwrap.indent(lines, indent), location) == wanted:
                return longer.encode()
    raise InputError(
        f"{location}: an edit cannot be added to it. It must end with its list of edits,"
        f" one dash each, and hold fewer than {MAX_EDITS:,}."
    )


def without_last_edit(location: storage.Location) -> bytes:
    """The file up to the dash of its last edit."""
    text = read_text(location, _MAX_BYTES)
    wanted = _parse(text, location)[:-1]
    for dash in reversed(list(_DASH.finditer(text))):
        with suppress(InputError):
            if _parse(shorter := text[: dash.start()], location) == wanted:
                return (shorter or _START).encode()
    raise InputError(f"{location}: its last edit cannot be removed. Give each edit its own dash.")


def _parse(text: str, location: storage.Location) -> list[Edit]:
    content = _load(text, location) or []
    if isinstance(content, dict):
        keys = {key.lower(): value for key, value in content.items()}
        if keys.pop("format", FORMAT) != FORMAT:
            raise InputError(f"{location}: its format is not {FORMAT}. Upgrade procedural.")
        content = keys.get("edits") or [] if keys.keys() <= {"edits"} else None
    if not isinstance(content, list):
        raise InputError(f"{location}: not a file of edits. It needs only `edits:` and a list.")
    if len(content) > MAX_EDITS:
        raise InputError(f"{location}: {len(content):,} edits, and the limit is {MAX_EDITS:,}.")
    edits = []
    for number, fields in enumerate(content, 1):
        try:
            edits.append(parse_edit(fields))
        except ValueError as error:
            cause = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{location}, edit {number}: {cause}. Correct it.") from error
    return edits


def _load(text: str, location: storage.Location) -> object:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{location}{line}: not valid YAML ({error.problem}). Indent with spaces, and put a"
            " label that has a colon in quotes."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{location}: not valid YAML.") from error
