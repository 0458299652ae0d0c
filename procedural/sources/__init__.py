"""Files and records become `Source`s."""

from procedural.sources.files import read_sources, read_steps
from procedural.sources.jsonl import as_record

__all__ = ["as_record", "read_sources", "read_steps"]
