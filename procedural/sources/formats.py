"""One file's sources, by its format."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from procedural.core import progress
from procedural.core.errors import InputError, NotASourceError
from procedural.core.records import Source
from procedural.sources import limits, names
from procedural.sources.decoding import read_bytes, read_text
from procedural.sources.documents.html import page_text
from procedural.sources.documents.office import archived_page, pdf_text, word_page
from procedural.sources.documents.pages import without_page_furniture
from procedural.sources.jsonl import (
    as_source,
    bad_record,
    is_record,
    numbered_lines,
    parse_json,
    parse_object,
    parse_records,
)
from procedural.sources.listing import as_unicode
from procedural.sources.lists import Markup, parse_list
from procedural.sources.schema_org import find_article
from procedural.sources.tabular.event_log import log_sources
from procedural.sources.tabular.objects import object_table
from procedural.sources.tabular.rows import Table, delimited_table, workbook_tables
from procedural.sources.tabular.transcript import table_cues
from procedural.sources.tabular.xes import xes_table
from procedural.sources.timed.cues import Cue, as_speech
from procedural.sources.timed.json_captions import json_cues
from procedural.sources.timed.pasted import pasted_cues
from procedural.sources.timed.recognisers import recognised_cues
from procedural.sources.timed.subtitles import ass_cues, subtitle_cues
from procedural.sources.timed.xml_captions import xml_cues
from procedural.sources.tool_calls import is_message

Placed = tuple[str, Source]  # With where in its file it is.
Transcribe = Callable[[str], Iterable[Cue]]

KINDS = "captions, text, Word, PDF, HTML, JSON Lines, an event log, audio or video"

_SAMPLED = 20  # Lines, to tell what kind they are.
_RUN_KEYS = ("sessionid", "session_id", "conversation_id", "run_id", "trace_id")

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
        return _from_json_lines(read_text(file), shown, name.stem)
    if name.suffix in names.DOCUMENTS:
        return _from_document(file, name.suffix, shown)
    if name.suffix == ".xlsx":
        content = read_bytes(file, limits.COLLECTION_BYTES)
        return _from_tables(workbook_tables(content, shown), shown, name.stem)
    if name.suffix == ".xes":
        return _from_tables(iter([xes_table(file, shown, name.stem)]), shown, name.stem)
    if name.suffix in names.TABLES:
        return _from_tables(iter([delimited_table(read_text(file), shown)]), shown, name.stem)
    text = read_text(file, limits.SOURCE_BYTES)
    if name.suffix in names.JSON:
        return _from_json(text, shown, name.stem)
    if name.suffix == ".txt":
        return _from_text(without_page_furniture(text), shown, Markup.NONE)
    if name.suffix in names.TEXTS:
        return _from_text(text, shown, Markup.MARKDOWN)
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


def _from_document(file: str, suffix: str, shown: str) -> dict[str, Any]:
    if suffix in names.PAGES:
        page = read_text(file, limits.SOURCE_BYTES)
    else:
        content = read_bytes(file, limits.COLLECTION_BYTES)  # Pictures make most of it.
        if suffix == ".pdf":
            return _from_text(without_page_furniture(pdf_text(content, shown)), shown, Markup.NONE)
        page = (word_page if suffix == ".docx" else archived_page)(content, shown)
    text = page_text(page, shown)
    if article := find_article(page, shown):
        return _from_article(article, shown)
    return _from_text(text, shown, Markup.BLOCKS)


def _from_text(text: str, shown: str, markup: Markup) -> dict[str, Any]:
    title, steps = parse_list(text, shown, markup)
    if markup is Markup.BLOCKS:
        text = re.sub(r"(?m)^(?:#+ |```$|(?:\|---)+\|$)", "", text)
    if not steps and (pasted := pasted_cues(text)):
        return {"segments": as_speech(pasted[0], shown), "chapters": pasted[1] or None}
    return {"steps": steps, "title": title} if steps else {"text": text.strip()}


def _from_article(article: dict[str, Any], shown: str) -> dict[str, Any]:
    """Its sections are parts of one run, unless they are methods."""
    sections = article["sections"]
    if sections[1:] and all(re.match(r"(?i)method\b", one.get("name") or "") for one in sections):
        progress.say(
            f'{shown} has {len(sections)} methods, and only "{sections[0]["name"]}" was read.'
        )
        sections = sections[:1]
    steps = [
        step | {"explanation": step["explanation"] or None}
        for one in sections
        for step in one["steps"]
    ]
    return {"steps": steps, "title": article["title"] or None}


def _from_json_lines(text: str, shown: str, stem: str) -> dict[str, Any] | list[Placed]:
    """A line is a source, unless the lines are the events of a log or an agent's messages."""
    sample = [one for _, one in _objects(islice(numbered_lines(text), _SAMPLED), None)]
    every = _objects(numbered_lines(text), shown)
    if any(map(is_message, sample)) and not any(map(is_record, sample)):
        return _from_messages((one for _, one in every), shown, stem)
    if table := object_table(sample, every, f"{shown}, line"):
        return _from_tables(iter([table]), shown, stem)
    return list(parse_records(text, shown, stem))


def _objects(lines: Iterable[tuple[int, str]], shown: str | None) -> Iterator[tuple[int, Any]]:
    """A bad line could be of any run, so it costs the file. Without a name, it is passed over."""
    for number, line in lines:
        try:
            yield number, parse_object(line)
        except ValueError as error:
            if shown:
                raise InputError(bad_record(f"{shown}, line {number}", error)) from error


def _from_messages(messages: Iterable[Any], shown: str, stem: str) -> list[Placed]:
    runs = defaultdict(list)
    for one in messages:
        named = (one[key] for key in _RUN_KEYS if isinstance(one, dict) and one.get(key))
        runs[str(next(named, stem))].append(one)
    records = ({"id": id, "messages": own} for id, own in runs.items() if any(map(is_message, own)))
    return [(shown, as_source(record, shown, stem)) for record in records]


def _from_json(text: str, shown: str, stem: str) -> dict[str, Any] | list[Placed]:
    content = parse_json(text, shown)
    if (recognised := recognised_cues(content, shown)) is not None:
        return {"segments": as_speech(recognised, shown)}
    if '"@type"' in text and (article := find_article(text, shown, is_json=True)):
        return _from_article(article, shown)
    if is_record(content):
        return [(shown, as_source(content, shown, stem))]
    if isinstance(content, list) and content and is_record(content[0]):
        places = ((f"{shown}, entry {at}", f"{stem}:{at}") for at in range(1, len(content) + 1))
        return [(p, as_source(one, p, id)) for one, (p, id) in zip(content, places, strict=True)]
    if (cues := json_cues(content, shown)) is not None:
        return {"segments": as_speech(cues, shown)}
    if isinstance(content, list) and any(map(is_message, content[:_SAMPLED])):
        return _from_messages(content, shown, stem)
    if isinstance(content, list) and (
        table := object_table(content, enumerate(content, 1), f"{shown}, entry")
    ):
        return _from_tables(iter([table]), shown, stem)
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return {"text": content["text"].strip()}
    raise NotASourceError(f"{shown}: JSON, but not captions, a transcript or a record of ours.")
