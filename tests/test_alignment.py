from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import document, key_step

from procedural import Source
from procedural.core.settings import Evidence
from procedural.stages.align.line_matching import match_lines
from procedural.stages.lines import quote
from procedural.stages.summarize.grounding import _ordered_path, ground
from procedural.stages.windows import windows

X, Y, Z = np.eye(3)
STEPS = [key_step(open=X), key_step(shut=Y)]


@given(st.text("ab .!\n水", max_size=300))
def test_windows_cover_every_word(text):
    spans = windows(text, Evidence())
    covered = {at for span in spans for at in range(*span)}
    assert all(at in covered for at, letter in enumerate(text) if not letter.isspace())
    assert spans == sorted(set(spans))


def test_a_window_is_a_sentence_or_twelve_words():
    text = "Ok. Open the tin. " + "on " * 20
    quotes = [text[begin:stop] for begin, stop in windows(text, Evidence())]
    assert quotes == ["Ok. Open the tin.", *[" ".join(["on"] * 12)] * 3]


@pytest.mark.parametrize("seed", range(15))
def test_the_path_is_the_best_that_keeps_the_order(seed):
    gains = np.random.default_rng(seed).normal(size=(5, 4)).astype(np.float32)
    best = max(
        gains[list(places), list(steps)].sum()
        for size in range(5)
        for steps in combinations(range(4), size)
        for places in combinations_with_replacement(range(5), size)
    )
    path = _ordered_path(gains)
    assert sum(gains[window, step] for step, window in path.items()) == pytest.approx(best)


def test_a_summary_line_is_quoted_where_its_order_puts_it():
    said = document(**{"we will shut": Y, "now open": X, "now shut": Y})
    lines = document(open=X, fly=Z, shut=Y)
    quotes = [line and (line.text, line.quote) for line in ground(lines, said, 0.42)]
    assert quotes == [("open", "now open"), None, ("shut", "now shut")]


def test_a_quote_has_the_times_of_the_cues_that_hold_it():
    cues = [{"start": 2 * n, "end": 2 * n + 1, "text": text} for n, text in enumerate("abc")]
    quoted = quote(Source(id="a", segments=cues), [(2, 3), (0, 3), (2, 5)])
    assert [(q.quote, q.start, q.end) for q in quoted] == [
        ("b", 2, 3),
        ("a b", 0, 3),
        ("b c", 2, 5),
    ]
    [untimed] = quote(Source(id="a", text="a b"), [(0, 3)])
    assert (untimed.start, untimed.end) == (None, None)


def test_lines_match_by_their_words_and_then_by_meaning():
    lines = document(**{"OPEN.": Z, "ajar": X, "close": Y + 0.2 * Z, "open": Z, "fly": Z})
    assert match_lines(lines, STEPS, 0.6) == [(0, 0), (2, 1), (3, 0)]
