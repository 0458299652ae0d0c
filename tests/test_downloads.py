"""Folders as yt-dlp, Zoom and Whisper leave them."""

import json

import pytest
from samples import STEPS, TASK, WITHOUT_LLM, step_lists, transcript

from procedural import Settings, Source, build, read_sources
from procedural.batch.reader import find_files
from procedural.export.page import render_page

VIDEO = "Fix a tap. Fast! [abc_DEF-123]"
INFO = {
    "id": "abc_DEF-123",
    "title": "Fix a tap: fast!",
    "webpage_url": "https://example.org/v",
    "chapters": [{"start_time": 0, "end_time": 9, "title": "Washer"}],
}


def captions(text):
    return f"WEBVTT\n\n00:01.000 --> 00:02.000\n{text}\n"


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


@pytest.fixture
def download(tmp_path):
    files = {
        f"{VIDEO}.de.vtt": captions("zudrehen"),
        f"{VIDEO}.en.vtt": captions("shut it off"),
        f"{VIDEO}.en-orig.srt": captions("shut it"),
        f"{VIDEO}.live_chat.json": "{}\n{}",
        "My list [PL1234567890].info.json": "{}",
        "README.md": "1. Download\n2. Run",
        "graph.json": '{"format": 1, "steps": []}',
    }
    others = {
        f"{VIDEO}.{suffix}": "x" for suffix in ("f137.mp4", "webp", "mp4.part", "description")
    }
    return fill(tmp_path, files | others | {f"._{VIDEO}.en.vtt": "x"})


def test_a_video_is_one_source_with_the_id_and_link_of_its_name(download):
    [source] = read_sources(download)
    assert (source.id, source.title) == ("abc_DEF-123", "Fix a tap. Fast!")
    assert source.url == "https://www.youtube.com/watch?v=abc_DEF-123"
    assert source.transcript == "shut it off"
    assert len(find_files([str(download)], [], None)) == 2  # The graph is known only once read.


def test_its_info_gives_the_title_the_link_and_the_chapters(download):
    [source] = read_sources(fill(download, {f"{VIDEO}.info.json": json.dumps(INFO)}))
    assert (source.title, source.url) == (INFO["title"], INFO["webpage_url"])
    assert [(one.start, one.title) for one in source.chapters] == [(0, "Washer")]


def test_the_language_chooses_the_track_and_a_broken_one_gives_way(download):
    assert read_sources(download, settings=Settings(language="German"))[0].transcript == "zudrehen"
    fill(download, {f"{VIDEO}.en.vtt": "WEBVTT\n\n1 --> 2\nx"})
    assert read_sources(download)[0].transcript == "shut it"


def test_only_the_files_of_one_recording_count_as_one(tmp_path):
    names = ["GMT1_Recording.transcript.vtt", "GMT1_Recording_640x360.mp4", "GMT1_Recording.m4a"]
    names += ["talk.srt", "talk.txt", "talk.v2.srt", "a [draft].srt", "b [draft].srt"]
    files = {name: "go" if name.endswith(".txt") else captions("go") for name in names}
    sources = read_sources(fill(tmp_path, files))
    assert {s.id for s in sources} == {
        "GMT1_Recording",
        "talk",
        "talk.v2",
        "a [draft]",
        "b [draft]",
    }
    assert all(source.segments and not source.url for source in sources)


def test_namesakes_that_say_different_things_both_count(tmp_path):
    files = {"a.vtt": captions("Shut the valve"), "a.txt": "Shut the valve.", "a.md": "Open it up"}
    found = {source.id: source.transcript for source in read_sources(fill(tmp_path, files))}
    assert found == {"a": "Shut the valve", "a.md": "Open it up"}


def test_a_copy_of_a_transcript_counts_once_and_equal_lists_all_count(configure):
    chapters = [{"start": 0, "title": "Packing"}]
    first = Source(**transcript(1).model_dump() | {"title": "Post it", "chapters": chapters})
    copy = Source(id="a-copy", task=TASK, text=first.transcript.upper())
    sources = [copy, first, *step_lists(STEPS, STEPS)]
    graph = build(sources, steps=STEPS, settings=configure(**WITHOUT_LLM))
    assert [source.reason for source in graph.sources] == ["it is a copy of video-01", *[None] * 3]
    assert "Post it (video-01) at 0:10 · Packing" in render_page(graph)
