import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import read

from procedural import InputError
from procedural.sources.timed.cues import Cue, as_speech
from procedural.sources.timed.subtitles import subtitle_cues

CUES = [(1.0, 2.5, "Purée the jalapeños"), (3.0, 4.0, "and count to"), (4.0, 5.0, "60")]
CUES += [(3661.0, 3662.25, "then it’s à la carte")]
SRT = """1
00:00:01,000 --> 00:00:02,500
Purée the
jalapeños

2
00:00:03,000 --> 00:00:04,000
and count to

3
00:00:04,000 --> 00:00:05,000
60

4
01:01:01,000 --> 01:01:02,250
then it’s à la carte
"""
VTT = """WEBVTT - a title
Language: en

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 align:start
<v Ann>Purée the <i>jalape&ntilde;os</i>

NOTE this is not speech
and nor is this

00:03.000 --> 00:04.000
{\\an8}and count to

00:04.000 --> 00:05.000
60

01:01:01.000 --> 01:01:02.250
then it’s à la carte
"""


def parse_captions(text, name):
    return as_speech(subtitle_cues(text, name), name)


def said(*lines):
    """What is left of some cues, each two seconds long."""
    found = (Cue(2 * at, 2 * at + 2, line.split("\n")) for at, line in enumerate(lines))
    return [segment.text for segment in as_speech(found, "a")]


def cues(segments):
    return [(segment.start, segment.end, segment.text) for segment in segments]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ends_do_not_matter(tmp_path, encoding, line_end):
    [source] = read(tmp_path, "a.b.SRT", SRT.replace("\n", line_end).encode(encoding))
    assert (source.id, cues(source.segments)) == ("a.b", CUES)


@pytest.mark.parametrize(
    "text",
    [
        VTT,
        "\n".join(line for line in SRT.split("\n") if line not in ("1", "2", "3", "4")),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n", "\n\n"),
        "My recipe\n\n" + SRT.replace(",", ".").replace(" --> ", "-->"),
        "\n\n".join(reversed(SRT.strip().split("\n\n"))),
    ],
    ids=["vtt", "no numbers", "no blank lines", "double spaced", "title and dots", "unsorted"],
)
def test_layouts_give_the_same_cues(text):
    assert cues(parse_captions(text, "a")) == CUES


def test_a_cue_ends_where_the_next_begins():
    text = "WEBVTT\n\n00:01.000 --> 00:05.000\none\n\n00:03.000 --> 00:06.000\n2 < 3 > 1\n"
    assert cues(parse_captions(text, "a")) == [(1, 3, "one"), (3, 6, "2 < 3 > 1")]


def test_rolling_captions_lose_their_echo_and_keep_a_true_repeat():
    text = (
        "WEBVTT\n\n00:00.000 --> 00:01.990\n \nfold<00:01.000><c> again</c>\n\n"
        "00:01.990 --> 00:02.000\nfold again\n \n\n"
        "00:02.000 --> 00:04.000\nfold again\nfold<00:03.000><c> again</c>\n"
    )
    assert cues(parse_captions(text, "a")) == [(0, 1.99, "fold again"), (2, 4, "fold again")]


def each(template, joint="\n"):
    def fields(start, end, text):
        clocks = (f"{int(t) // 3600}:{int(t) // 60 % 60:02}:{t % 60:06.3f}" for t in (start, end))
        times = {"s": start, "e": end, "d": end - start}
        in_ms = {f"{name}_ms": round(1000 * time) for name, time in times.items()}
        return times | in_ms | dict(zip("SE", clocks, strict=True)) | {"text": text}

    return joint.join(template % fields(*cue) for cue in CUES)


FORMATS = {
    "a.vtt": VTT,
    "a.sbv": each("%(S)s,%(E)s\n%(text)s\n"),
    "a.ass": "[Script Info]\nTitle: x\n[Events]\nFormat: Layer, Start, End, Name, Text\n"
    + "Comment: 0,0:00:00.00,0:00:01.00,,not speech\n"
    + "Dialogue: 0,0:00:00.00,0:00:01.00,,{\\p1}m 0 0 l 5 5{\\p0}\n"
    + each("Dialogue: 0,%(S)s,%(E)s,Ann,{\\i1}%(text)s\\N"),
    "a.ttml": '<tt xmlns="http://www.w3.org/ns/ttml"><head><metadata>no</metadata></head><body>'
    + each(
        '<div begin="%(s)ss"><p begin="0s" dur="%(d_ms)sms"><span>%(text)s</span><br/></p></div>'
    )
    + "</body></tt>",
    "a.dfxp": '<tt tickRate="1000"><body>'
    + each('<p begin="%(S)s" end="%(e_ms)st">%(text)s</p>')
    + "</body></tt>",
    "a.srv1": '<?xml version="1.0" encoding="utf-8"?><transcript>'
    + each('<text start="%(s)s" dur="%(d)s">%(text)s</text>').replace("’", "&amp;#8217;")
    + "</transcript>",
    "a.srv3": "<timedtext><body>"
    + each('<p t="%(s_ms)s" d="%(d_ms)s"><s>%(text)s</s></p><p t="%(e_ms)s" a="1"> </p>')
    + "</body></timedtext>",
    "a.json3": '{"events": [{"tStartMs": 0, "id": 1},'
    + each('{"tStartMs": %(s_ms)s, "dDurationMs": %(d_ms)s, "segs": [{"utf8": "%(text)s"}]}', ",")
    + "]}",
    "whisper.json": '{"text": "all", "segments": ['
    + each('{"id": 0, "start": %(s)s, "end": %(e)s, "text": " %(text)s"}', ",")
    + "]}",
    "cpp.json": '{"transcription": ['
    + each('{"offsets": {"from": %(s_ms)s, "to": %(e_ms)s}, "text": "%(text)s"}', ",")
    + "]}",
    "api.json": "[" + each('{"text": "%(text)s", "start": %(s)s, "duration": %(d)s}', ",") + "]",
    "whisper.tsv": "start\tend\ttext\n" + each("%(s_ms)s\t%(e_ms)s\t%(text)s"),
    "seconds.csv": "Start;End;Text\n" + each("%(s)s;%(e)s;%(text)s").replace(".", ","),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_cues_packed_or_not(tmp_path, name):
    [plain] = read(tmp_path, name, FORMATS[name])
    assert cues(plain.segments) == CUES
    assert read(tmp_path, f"{name}.gz", gzip.compress(FORMATS[name].encode())) == [plain]


@settings(max_examples=400)
@given(st.sampled_from(sorted(FORMATS)), st.data())
def test_a_damaged_file_reads_or_is_refused_by_name(tmp_path_factory, name, data):
    text, junk = (
        FORMATS[name],
        ["-->", "<", '"', "-1", "1e999", "null", "[]", "\n", ",", ":", "9" * 400],
    )
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 12))
        text = text[:at] + data.draw(st.sampled_from(junk) | st.text(max_size=3)) + text[at + cut :]
    try:
        segments = read(tmp_path_factory.getbasetemp(), name, text)[0].segments or ()
    except InputError as error:
        assert name in str(error)
    else:
        assert all(segment.text for segment in segments)
        assert [s.start for s in segments] == sorted(s.start for s in segments)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("a.vtt", "00:03.000", "3", "line 14: cannot read the times"),
        ("a.sbv", "0:00:03.000", "0:00:0x.000", "line 4: cannot read the times"),
        ("a.ass", "0:00:03.000", "three", "line 8: cannot read the times"),
        ("a.ttml", "</span>", "", "line 1: not valid XML"),
        ("a.srv1", "<transcript>", '<!DOCTYPE t [<!ENTITY a "b">]><transcript>', "entities"),
        ("whisper.json", '"start": 3.0', '"begin": 3.0', "entry 2"),
        ("whisper.tsv", "3000", "soon", "line 3"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, FORMATS[name].replace(old, new))


def test_rolling_captions_that_lost_their_word_times_are_unrolled_too():
    assert said("one two", "one two\nthree", "three\nthree", "three\nfour") == [
        "one two",
        "three",
        "three",
        "four",
    ]


def test_words_after_a_long_pause_have_their_own_time(tmp_path):
    words = [{"utf8": "wait"}, {"utf8": " now", "tOffsetMs": 20_000}]
    events = {"events": [{"tStartMs": 1000, "dDurationMs": 22_000, "segs": words}]}
    [source] = read(tmp_path, "a.json3", json.dumps(events))
    assert cues(source.segments) == [(1, 4, "wait"), (21, 23, "now")]


@pytest.mark.parametrize(
    ("lines", "speech"),
    [
        (["[Music]", ">> so [ __ ] stir (laughs) it", "♪ la la ♪"], ["so stir it"]),
        (["- Ready?\n- Yes.", "ANN: go", "[SPEAKER_01]: stop"], ["Ready? Yes.", "go", "stop"]),
        (
            ["Ann Lee: open it", "Bo Wu: how?", "Ann Lee: so: twist"],
            ["open it", "how?", "so: twist"],
        ),
        (["[Music] ANN: go", ">> (laughs) [Applause] >> Speaker 2: stop"], ["go", "stop"]),
        (["[Music] Ann Lee: open it", "♪ la\nla ♪ Bo", "Bo Wu: how?"], ["open it", "Bo", "how?"]),
        (["<u>cut</u> it", "cut <u>it</u>", "<u>cut</u> it", "cut <u>it</u>"], ["cut it"] * 2),
        (["Do it now.", *["Stir it now."] * 9, "Done."], ["Do it now.", "Stir it now.", "Done."]),
        (["fold it" + " over and over again" * 7], ["fold it over and over again"]),
        (["混ぜて" * 9], ["混ぜて"]),
    ],
)
def test_what_was_not_said_goes(lines, speech):
    assert said(*lines) == speech


def test_what_was_said_stays():
    lines = ["Step 1: mix (gently) [350 F]", "WARNING: hot", "-5 degrees", "go go go go go"]
    lines += ["press it down"] * 3
    assert said(*lines) == lines
