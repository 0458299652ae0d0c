import json

import pytest
from samples import EXAMPLES, read

from procedural import InputError, read_sources
from procedural.sources import decoding
from procedural.sources.files import read_steps
from procedural.sources.jsonl import as_record


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", bytes(range(256)) * 4, "binary"),
        ("a.pptx", "text", "not a format"),
        ("a.json", '{"name": "x"}', "not captions"),
        ("a.txt", "word " * 500_000, "limit of 2,000,000 characters"),
        ("a.jsonl", "\n\n", "no sources"),
        ("a.jsonl", '{"id": "a"}', 'line 1: it needs "segments"'),
        ("a.jsonl", '{"id": "a", "steps": "one"}', "line 1: steps"),
        ("a.jsonl", "[" * 100_000, "line 1: not a whole JSON object"),
        ("a.jsonl", '{"segments": [{"start": 2, "end": 1, "text": "a"}]}', "before its start"),
        ("a.jsonl", '{"segments": [{"start": NaN, "end": 1, "text": "a"}]}', "finite"),
        ("a.jsonl", '{"id": 1, "text": "a"}\n{"id": "1", "text": "b"}', "line 1 and .* line 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("a" * (1 + (1 << 20)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        decoding.read_text(tmp_path / "a.txt", 1 << 20)


def test_a_bad_record_costs_no_other(tmp_path):
    lines = [
        '{"ID": 7, "Steps": ["a", {"gist": "b", "explanation": "c"}], "error": "not ours"}',
        "",
        '{"id": "cut off',
        '{"text": "one\u2028line"}',
    ]
    first, broken, last = read(tmp_path, "all.jsonl", "\n".join(lines))
    assert as_record(first) == {"id": "7", "steps": ["a", {"gist": "b", "explanation": "c"}]}
    assert "all.jsonl, line 3" in broken.error
    assert (last.id, last.text) == ("all:4", "one\u2028line")


def test_a_folder_gives_each_source_once_and_nothing_else(tmp_path):
    for name in ["a.txt", "deep/b [1]::*.txt", ".c.txt", ".git/d.txt", "e.jpg", "steps.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("words")
    sources = read_sources(tmp_path, tmp_path / "deep/../a.txt", skip=[tmp_path / "steps.txt"])
    assert [source.id for source in sources] == ["a", "b [1]::*"]


def test_links_and_names_with_a_tilde_are_ordinary_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~draft.txt").write_text("words")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "link.txt").symlink_to(tmp_path / "~draft.txt")
    assert [source.id for source in read_sources("~draft.txt")] == ["~draft"]
    assert [source.id for source in read_sources("in/../in/")] == ["link"]


def test_what_read_prints_reads_back_the_same(tmp_path):
    sources = read_sources(EXAMPLES)
    printed = "\n".join(json.dumps(as_record(source)) for source in sources)
    assert len(sources) == 11
    assert read(tmp_path, "again.jsonl", printed) == sources


def test_key_steps_are_the_lines_that_are_not_blank(tmp_path):
    (tmp_path / "steps.txt").write_text("\r\n Open it \r\n\r\nShut it", encoding="utf-16")
    assert read_steps(tmp_path / "steps.txt") == ["Open it", "Shut it"]
