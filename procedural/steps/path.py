"""Placing steps in a transcript, along a path that prefers their usual order."""

import numpy as np

from procedural.backends.protocols import Vectors


def ordered_path(gains: Vectors, *, shared: bool) -> dict[int, int]:
    """The window of each step that gives the greatest total gain, with steps in order.

    `gains[w, s]` is what placing step s at window w is worth. A step may be left out. With
    `shared`, consecutive steps may have the same window.
    """
    windows, steps = gains.shape
    # best[s, w] is the most that the first s steps can gain in the first w windows.
    best = np.zeros((steps + 1, windows + 1))
    placed = np.zeros((steps, windows))
    for step in range(steps):
        placed[step] = gains[:, step] + (best[step, 1:] if shared else best[step, :-1])
        best[step + 1, 1:] = np.maximum(best[step, 1:], np.maximum.accumulate(placed[step]))
    path, stop = {}, windows
    for step in reversed(range(steps)):
        if best[step + 1, stop] > best[step, stop]:
            path[step] = int(placed[step, :stop].argmax())
            stop = path[step] + shared
    return path
