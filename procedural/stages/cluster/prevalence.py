"""What the transcripts, summarised or not, say of the steps that a few summaries proposed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from procedural.backends.protocols import Vectors
from procedural.core.english import stems, things
from procedural.stages.passages import Document, KeyStep
from procedural.stages.support import support

_CLEAR = 0.55
_VERB_WEIGHT = 2
_TIE = 0.03


def heard_shares(steps: Sequence[KeyStep], transcripts: Sequence[Document]) -> NDArray[np.float64]:
    """The share of transcripts with a window that clearly says each step, and no other better."""
    heard = np.zeros(len(steps))
    for windows in transcripts:
        scores = best_support(windows, steps)
        leads = scores >= scores.max(axis=1, keepdims=True) - _TIE
        heard += (leads & (scores >= _CLEAR)).any(axis=0)
    return heard / len(transcripts)


def spoken_shares(texts: Sequence[str], transcripts: Sequence[Document]) -> NDArray[np.float64]:
    """For each text, the share of transcripts that say the rarest thing in it."""
    sayers = Counter(stem for t in transcripts for stem in set(stems(" ".join(t.texts))))
    fewest = [min((sayers[thing] for thing in things(text)), default=0) for text in texts]
    return np.array(fewest, dtype=np.float64) / max(len(transcripts), 1)


def best_support(windows: Document, steps: Sequence[KeyStep]) -> Vectors:
    """`[w, s]` is window w's support for the wording of step s that it backs best."""
    texts = [text for step in steps for text in step.wordings]
    scores = support(windows, texts, np.concatenate([s.vectors for s in steps]), _VERB_WEIGHT)
    firsts = np.cumsum([0, *(len(step.wordings) for step in steps[:-1])])
    return np.maximum.reduceat(scores, firsts, axis=1)
