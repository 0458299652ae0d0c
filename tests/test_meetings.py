"""Transcripts from meetings and speech services, and the logs of agents."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from samples import read

from procedural import InputError, Source, read_sources

A, B, C = SAID = ["Shut the valve.", "Open the tap.", "Wait 2 minutes"]
TIMED = list(zip([0, 15, 75], SAID, strict=True))


def turns(form, clocks=("0:00", "0:15", "1:15"), names=("Ann de Wit", "Bo Ek", "Ann de Wit")):
    return "".join(map(form.format, clocks, names, SAID))


def words(make):
    return [
        make(word, start + at, start + at + 1)
        for start, text in TIMED
        for at, word in enumerate(text.split())
    ]


def aws(word, start, end):
    item = {
        "start_time": str(start),
        "end_time": str(end),
        "alternatives": [{"content": word.strip(".")}],
    }
    return [
        item,
        *[{"type": "punctuation", "alternatives": [{"content": "."}]}] * word.endswith("."),
    ]


def in_milliseconds(text, start, end):
    return {"text": text, "start": 1000 * start, "end": 1000 * end}


LONG = ("00:00:00", "00:00:15", "00:01:15")
DEEPGRAM = words(
    lambda w, start, end: {"word": "x", "punctuated_word": w, "start": start, "end": end}
)
FILES = {
    "teams.txt": "Stand-up\n2 March 2026, 10:00am\n\nBo Ek started transcription\n"
    + turns("{1}   {0}\n{2}\n\n"),
    "teams-old.txt": turns("{0} --> {0}\n{1}\n{2}\n", ("0:0:0.0", "0:0:15.0", "0:1:15.0")),
    "teams-pane.txt": "".join(
        f"Bo Ek\n{m} minutes {s} seconds{m}:{s:02}\nBo Ek {m} minutes {s} seconds\n{text}\n"
        for start, text in TIMED
        for m, s in [divmod(start, 60)]
    ),
    "zoom.txt": turns("[{1}] {0}\n{2}\n\n", ("23:59:50", "00:00:05", "00:01:05")),
    "zoom-lines.txt": turns("{0} {1}: {2}\n", LONG),
    "meet.txt": "Attendees\nAnn, Bo\nTranscript\n"
    + turns("{0}\n\n{1}: {2}\n", LONG)
    + "Meeting ended after 00:02:00",
    "otter.txt": turns("{1}  {0}  \n{2}\n\n") + "Transcribed by https://example.org",
    "rev.txt": turns("{1} ({0}):\n{2}\n"),
    "youtube.txt": f"Intro\n0:00\n{A}\n0:15\n{B}\nThe end\n1:15\n{C}",
    "youtube-pane.txt": turns("{0}15 seconds{2}\n"),
    "zoom.vtt": "WEBVTT\n\n"
    + turns(
        "{0}.000 --> 00:09:00.000\n{1}: {2}\n\n",
        LONG,
        ("Ek, Bo", "IT Desk - Main Office", "Ann Lee (she/her)"),
    ),
    "assembly.json": {"id": "a", "text": "x", "audio_url": "", "words": words(in_milliseconds)},
    "utterances.json": [in_milliseconds(text, start, start + 3) for start, text in TIMED],
    "aws.json": {"results": {"items": [item for own in words(aws) for item in own]}},
    "deepgram.json": {"results": {"channels": [{"alternatives": [{"words": DEEPGRAM}]}]}},
}


@pytest.mark.parametrize("name", FILES)
def test_each_gives_timed_speech_without_names(tmp_path, name):
    content = FILES[name]
    [source] = read(tmp_path, name, content if isinstance(content, str) else json.dumps(content))
    assert [(segment.start, segment.text) for segment in source.segments] == TIMED


def test_prose_that_names_times_stays_prose(tmp_path):
    text = "We open at 9:00\nthen we count the till\nand we close at 17:30\nafter which we sweep"
    assert read(tmp_path, "a.txt", text)[0].text == text


def test_segments_are_put_in_order_of_time():
    segments = [{"start": start, "end": start, "text": text} for start, text in TIMED[::-1]]
    assert Source(id="a", segments=segments).transcript == " ".join(SAID)


SCRIPT = """cd app && CI=1 python -m pytest -q | tail -3; git -C . commit -m "$(cat <<'END'
fix; it's done
END
)"
"""
CALLS = [("read_file", {"path": "a"}), ("read_file", {"path": "b"}), ("bash", {"command": SCRIPT})]
OPENAI = [
    {
        "role": "assistant",
        "tool_calls": [
            {"type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        ],
    }
    for name, given in CALLS
]
ANTHROPIC = [
    {"role": "assistant", "content": [{"type": "tool_use", "name": n, "input": i}]}
    for n, i in CALLS
]
RUN = ["read_file", "read_file", "pytest", "git commit"]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.jsonl", [{"id": "x", "messages": [{"role": "user", "content": "Go"}, *OPENAI]}]),
        ("a.json", [{"model": "m", "messages": ANTHROPIC}]),
        ("a.json", [OPENAI]),
        (
            "a.jsonl",
            [{"type": "summary"}, *({"sessionId": "x", "message": one} for one in ANTHROPIC)],
        ),
        (
            "a.jsonl",
            [{"type": "function_call", "name": n, "arguments": json.dumps(a)} for n, a in CALLS],
        ),
        ("a.jsonl", [{"run_id": 7, "tool": step, "time": at} for at, step in enumerate(RUN)][::-1]),
        ("a.json", [[{"case": "x", "activity": step, "more": {}} for step in RUN]]),
    ],
)
def test_tool_calls_and_events_are_a_run(tmp_path, name, lines):
    [source] = read(tmp_path, name, "\n".join(map(json.dumps, lines)))
    assert ([step.gist for step in source.steps], source.logged) == (RUN, True)


def test_the_captions_of_a_video_are_fetched_once(tmp_path, configure, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "watch").mkdir()
    video = '<video src="/a.mp4"><track kind="captions" srclang="en" src="/a.vtt"></video>'
    (tmp_path / "watch" / "index.html").write_text(video)
    (tmp_path / "a.vtt").write_text(FILES["zoom.vtt"])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        [source] = read_sources(f"{site}/watch", settings=configure())
        with pytest.raises(InputError, match=r"no captions were fetched.*404"):
            read_sources(f"{site}/gone", settings=configure())
        server.shutdown()
    assert source.transcript == " ".join(SAID) and source.url.startswith(site)
    assert read_sources(f"{site}/watch", settings=configure()) == [source]
