"""The files that tell of one recording: its tracks, its formats, and yt-dlp's facts about it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.records import Source
from procedural.sources import limits
from procedural.sources.decoding import read_text
from procedural.sources.jsonl import parse_json
from procedural.sources.listing import as_unicode
from procedural.sources.names import CAPTIONS, FORMATS, MEDIA, RECORDS, Name, is_id, parse_name

_ABOUT_THE_FOLDER = re.compile(r"readme|license|licence|changelog|~\$.*", re.IGNORECASE)
_COMPARED, _PIECE = 5000, 10  # Characters.


@dataclass(frozen=True)
class Bundle:
    """One source, unless its only track is a file of many."""

    tracks: tuple[str, ...]  # Best first.
    info: str | None = None
    named: bool = False  # Whether the user named a track, and did not only have it in a folder.


def bundle(files: Iterable[str], named: set[str], language: str | None) -> list[Bundle]:
    groups: dict[object, list[tuple[Name, str]]] = defaultdict(list)
    for file in files:
        name = parse_name(file)
        if file not in named and _ABOUT_THE_FOLDER.fullmatch(name.stem):
            continue
        alone = name.suffix in (*RECORDS, ".xlsx", ".xes") or name.suffix not in FORMATS
        if name.video and is_id(name.video):
            recording: object = (name.video,)
        else:
            recording = storage.absolute(storage.parent(file) or "."), name.stem
        groups[file if alone else recording].append((name, file))
    bundles = []
    for group in groups.values():
        infos = [file for name, file in group if name.role.lower() == "info"]
        tracks = [one for one in group if one[0].role.lower() not in ("info", "live_chat")]
        tracks.sort(key=lambda one: _preference(one[0], one[1], language or "en"))
        if best := tuple(file for _, file in tracks):
            bundles.append(Bundle(best, min(infos, default=None), not named.isdisjoint(best)))
    return bundles


def read_info(file: str) -> dict[str, Any]:
    """The fields of a source that an `.info.json` gives."""
    content = parse_json(read_text(file, limits.SOURCE_BYTES), as_unicode(file))
    if not isinstance(content, dict):
        raise InputError(f"{as_unicode(file)}: not what yt-dlp writes.")
    listed = content.get("chapters")
    chapters = [
        {"start": one.get("start_time"), "end": one.get("end_time"), "title": one.get("title")}
        for one in (listed if isinstance(listed, list) else ())
        if isinstance(one, dict)
    ]
    texts = {"id": content.get("id"), "title": content.get("title")}
    texts["url"] = content.get("webpage_url") or content.get("original_url")
    known = {key: text for key, text in texts.items() if text and isinstance(text, str)}
    return known | {"chapters": chapters or None}


def say_the_same(first: Source, second: Source) -> bool:
    """Two files with a plain name may be formats of one recording, or only namesakes."""

    def pieces(source: Source) -> set[str]:
        said = "".join(step.gist for step in source.steps or ()) or source.transcript
        letters = "".join(filter(str.isalnum, said[:_COMPARED].casefold()))
        return {letters[at : at + _PIECE] for at in range(max(1, len(letters) - _PIECE + 1))}

    ours, theirs = pieces(first), pieces(second)
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _preference(name: Name, file: str, language: str) -> tuple[object, ...]:
    """Captions, then text, then sound. Of captions, the wanted language, then the original."""
    role, wanted = name.role.lower(), re.split("[-_]", language.lower())[0]
    spoken = role in (language.lower(), "", "transcript"), re.split("[-_]", role)[0] == wanted
    languages = [*spoken, role.endswith("-orig"), role.startswith("en"), True]
    place = FORMATS.index(name.suffix) if name.suffix in FORMATS else len(FORMATS)
    return name.suffix in MEDIA, name.suffix not in CAPTIONS, languages.index(True), place, file
