"""Cutting a transcript into lines, and checking what a model cites of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from procedural import Source
from procedural.core.english import remarks_in
from procedural.stages.align.citations import Citations
from procedural.stages.lines import lines_of, split_lines

SAID = [
    "Hello and welcome back.",
    "First, um, wipe the hinge with a rag.",
    "Now put two drops of oil on it.",
    "Swing the door a few times.",
    "That is all for today.",
]
SOURCE = Source(id="a", text=" ".join(SAID))


def lines(text):
    return [text[slice(*span)] for span in split_lines(text)]


@given(
    st.lists(st.sampled_from(["so", "now", "the", "oil", "it.", "and,", "水", "\n"]), max_size=200)
)
def test_lines_hold_every_word_once_and_are_short(words):
    found = lines(" ".join(words))
    assert " ".join(found).split() == " ".join(words).split()
    assert all(len(line.split()) <= 40 for line in found)


def test_a_line_is_a_sentence_or_else_a_clause():
    assert lines(SOURCE.text) == SAID
    clauses = [
        "okay so you want to wipe the hinge all over with an old rag",
        "and then you put two drops of oil right on top of the pin",
        "now swing the door back and forth until it has gone quiet",
    ]
    padding = " [Music] " + "la " * 30
    assert lines(" ".join(clauses) + padding)[:3] == clauses


@pytest.mark.parametrize(
    ("number", "words", "quoted"),
    [
        (2, "wipe the hinge", SAID[1]),
        (2, "First wipe the hinges with a rag", SAID[1]),
        (99, "two drops of oil", SAID[2]),
        (3, "oil on it swing the door", f"{SAID[2]} {SAID[3]}"),
        (2, "sand the frame", None),
        (5, "oil", None),
        (2, "", None),
    ],
)
def test_a_citation_becomes_the_whole_lines_that_have_its_words(number, words, quoted):
    found = Citations(SOURCE, lines_of(SOURCE)).check(number, words)
    assert (found and found[1].quote) == quoted


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("thanks a lot for watching and never stop learning", []),
        ("it costs 5 dollars for 2 pounds", []),
        ("I don't use a brush", []),
        ("don't forget the oil", []),
        ("never oil a hot hinge", ["warning"]),
        ("add two drops and wait ten minutes", ["amount", "time"]),
    ],
)
def test_small_talk_and_prices_are_no_remarks(line, kinds):
    assert list(remarks_in(line)) == kinds
