"""At `normal`: which transcripts the language model's budget is spent on, and which of their lines.

Both choices depend on each source alone, so adding a source costs at most its own summary.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import keywords, stems
from procedural.core.hashing import digest
from procedural.core.records import Source
from procedural.stages.lines import WORD, instruction_axis
from procedural.stages.passages import Document, Passage

_FULL_LENGTH = 900  # Characters. Shorter transcripts seldom tell the whole task.


def sample(transcripts: Sequence[Source], task: str, size: int) -> list[Source]:
    """First those that are long enough and say the words of the title."""

    def rank(source: Source) -> tuple[float, str]:
        halvings = max(0, math.log2(_FULL_LENGTH / len(source.transcript)))
        unsaid = set(keywords(task)).difference(stems(source.transcript))
        return 2 * halvings + len(unsaid), digest(source.transcript)

    return sorted(transcripts, key=rank)[:size]


def excerpts(
    task: str, transcripts: Mapping[str, Document], words: int, outputs: ModelOutputs
) -> dict[str, Document]:
    """Each cut to so many words: the lines that are most like instructions for the task."""
    direction = outputs.encode([task])[0] / 2 + instruction_axis(outputs)
    cut = {}
    for id, lines in transcripts.items():
        best = np.argsort(-(lines.vectors @ direction).round(3), kind="stable")
        lengths = np.cumsum([len(WORD.findall(lines.texts[at])) for at in best])
        kept = sorted(best[: max(1, int((lengths <= words).sum()))])
        cut[id] = replace(lines, passages=_joined(lines, kept), vectors=lines.vectors[kept])
    return cut


def _joined(lines: Document, kept: Sequence[int]) -> tuple[Passage, ...]:
    """With their spans in the text that the language model gets."""
    passages, begin = [], 0
    for line in (lines.passages[at] for at in kept):
        passages.append(replace(line, span=(begin, begin + len(line.text))))
        begin += len(line.text) + 1
    return tuple(passages)
