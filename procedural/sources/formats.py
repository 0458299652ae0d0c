"""One file's sources, by its format."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from procedural.core.errors import InputError, NotASourceError
from procedural.core.records import Source
from procedural.sources import limits, names
from procedural.sources.decoding import read_bytes, read_text
from procedural.sources.jsonl import as_source, is_record, parse_json, parse_records
from procedural.sources.listing import as_unicode
from procedural.sources.lists import parse_list
from procedural.sources.tabular.event_log import log_sources
from procedural.sources.tabular.rows import Table, delimited_table, workbook_tables
from procedural.sources.tabular.transcript import table_cues
from procedural.sources.tabular.xes import xes_table
from procedural.sources.timed.cues import Cue, as_speech
from procedural.sources.timed.json_captions import json_cues
from procedural.sources.timed.subtitles import ass_cues, subtitle_cues
from procedural.sources.timed.xml_captions import xml_cues

Placed = tuple[str, Source]  # With where in its file it is.
Transcribe = Callable[[str], Iterable[Cue]]

KINDS = "captions, text, Markdown, JSON Lines, an event log, audio or video"

_CUES = {
    **dict.fromkeys(names.SUBTITLES, subtitle_cues),
    **dict.fromkeys(names.ASS, ass_cues),
    **dict.fromkeys(names.XML, xml_cues),
}


def read_file(file: str, transcribe: Transcribe) -> dict[str, Any] | list[Placed]:
    """The content of its one source, or else its several sources, which have their own ids."""
    shown, name = as_unicode(file), names.parse_name(file)
    if name.suffix not in names.FORMATS:
        raise InputError(f"{shown}: not a format that can be read. Give {KINDS}.")
    if name.suffix in names.MEDIA:
        return {"segments": as_speech(transcribe(file), shown)}
    if name.suffix in names.RECORDS:
        return list(parse_records(read_text(file), shown, name.stem))
    if name.suffix == ".xlsx":
        content = read_bytes(file, limits.COLLECTION_BYTES)
        return _from_tables(workbook_tables(content, shown), shown, name.stem)
    if name.suffix == ".xes":
        return _from_tables(iter([xes_table(file, shown, name.stem)]), shown, name.stem)
    if name.suffix in names.TABLES:
        return _from_tables(iter([delimited_table(read_text(file), shown)]), shown, name.stem)
    text = read_text(file, limits.SOURCE_BYTES)
    if name.suffix in names.JSON:
        return _from_json(parse_json(text, shown), shown, name.stem)
    if name.suffix in names.TEXTS:
        title, steps = parse_list(text, shown, markdown=name.suffix != ".txt")
        return {"steps": steps, "title": title} if steps else {"text": text.strip()}
    return {"segments": as_speech(_CUES[name.suffix](text, shown), shown)}


def _from_tables(tables: Iterator[Table], shown: str, stem: str) -> dict[str, Any] | list[Placed]:
    placed: list[Placed] = []
    for table in tables:
        if not table.columns.is_transcript:
            placed += log_sources(table, stem)
        elif not placed:
            return {"segments": as_speech(table_cues(table), shown)}
    if not placed:
        raise InputError(f"{shown}: none of its rows or events has a step.")
    return placed


def _from_json(content: Any, shown: str, stem: str) -> dict[str, Any] | list[Placed]:
    if is_record(content):
        return [(shown, as_source(content, shown, stem))]
    if isinstance(content, list) and content and is_record(content[0]):
        places = ((f"{shown}, entry {at}", f"{stem}:{at}") for at in range(1, len(content) + 1))
        return [(p, as_source(one, p, id)) for one, (p, id) in zip(content, places, strict=True)]
    if (cues := json_cues(content, shown)) is not None:
        return {"segments": as_speech(cues, shown)}
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return {"text": content["text"].strip()}
    raise NotASourceError(f"{shown}: JSON, but not captions, a transcript or a record of ours.")
