"""XES (IEEE 1849), as the table of its events. A log is parsed a case at a time."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from lxml import etree

from procedural.core import storage
from procedural.core.errors import InputError, first_line
from procedural.sources import limits
from procedural.sources.tabular.columns import Columns, tidy
from procedural.sources.tabular.rows import Row, Table

_KEYS = ("concept:name", "time:timestamp", "lifecycle:transition", "start_timestamp")
_COLUMNS = Columns(["case", "step", "start", "life", "end"], 0, (1,), time=(2,), life=3, end=(4,))
_CHUNK = 1 << 16


def xes_table(file: str, name: str, stem: str) -> Table:
    return Table(f"{name}, line", _COLUMNS, _rows(_traces(file, name), stem))


def _rows(traces: Iterator[Any], stem: str) -> Iterator[Row]:
    seen: set[str] = set()
    for number, trace in enumerate(traces, 1):
        own = (
            one.get("value")
            for one in trace.iterchildren("{*}string")
            if one.get("key") == _KEYS[0]
        )
        case = tidy(next(own, "") or "") or f"{stem}:{number}"
        seen.add(case := f"{case}:{number}" if case in seen else case)
        for event in trace.iterchildren("{*}event"):
            values = {key: one.get("value") for one in event if (key := one.get("key")) in _KEYS}
            step, time, life, start = (values.get(key) or "" for key in _KEYS)
            yield event.sourceline, [case, tidy(step), start or time, life, start and time]
        trace.clear()


def _traces(file: str, name: str) -> Iterator[Any]:
    content = io.BytesIO(storage.read(file, limits.COLLECTION_BYTES))
    stream = gzip.GzipFile(fileobj=content) if file.lower().endswith(".gz") else content
    parser = etree.XMLPullParser(tag="{*}trace", resolve_entities=False, remove_comments=True)
    since_case = 0
    try:
        while chunk := stream.read(_CHUNK):
            limits.check(name, stream.tell() >> 20, limits.XES_BYTES >> 20, "MiB when unpacked")
            limits.check(name, since_case >> 20, limits.SOURCE_BYTES >> 20, "MiB in one case")
            parser.feed(chunk)
            since_case += len(chunk)
            for _, trace in parser.read_events():
                since_case = 0
                yield trace
        parser.close()
    except (etree.XMLSyntaxError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        problem = f"{name}: not a whole XES file ({first_line(error)}). Export it again."
        raise InputError(problem) from error
