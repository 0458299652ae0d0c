"""The wording that a sentence encoder blurs, as hashed features.

A text's cues are its words and word pairs, such as "once you" or "finally". A word that two texts
share is a cue too, by how each uses it: "fill a bowl" comes before "empty the filled bowl".
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import snowballstemmer
import torch
from torch import Tensor, nn

from procedural.step_model.networks.batches import Indices
from procedural.step_model.networks.network import words

TEXT_WIDTH, MATCH_WIDTH = 8, 16

_MAX_WORDS = 200
_OPENING_WEIGHT = 0.3
_USE_CUES = 6


@dataclass(frozen=True)
class Cues:
    """A vector for each text, and for the first use of each stem in each text."""

    texts: Tensor
    uses: tuple[Tensor, Tensor]  # As the first text of a pair, and as the second.
    starts: Indices  # The uses of text t are starts[t] to starts[t + 1].
    stems: Indices  # Of each use.
    lookup: Indices  # [text, stem]: the use, or -1.

    def shared(self, first: Indices, second: Indices) -> Tensor:
        """For each pair of texts, a sum over the stems that both have."""
        counts = np.diff(self.starts)[second]
        pairs = np.repeat(np.arange(len(second)), counts)
        theirs = np.arange(len(pairs)) + (self.starts[second] - counts.cumsum() + counts)[pairs]
        ours = self.lookup[first[pairs], self.stems[theirs]]
        both = ours >= 0
        matches = self.uses[0][ours[both]] * self.uses[1][theirs[both]]
        into = torch.as_tensor(pairs[both], device=matches.device)
        return matches.new_zeros(len(first), MATCH_WIDTH).index_add(0, into, matches).log1p()


class CueReader(nn.Module):
    def __init__(self, slots: int) -> None:
        super().__init__()
        self.of_text = nn.EmbeddingBag(slots, TEXT_WIDTH, mode="sum")
        self.of_use = nn.EmbeddingBag(slots // 4, MATCH_WIDTH, mode="sum")
        self.sides = nn.Linear(MATCH_WIDTH, 2 * MATCH_WIDTH)
        nn.init.normal_(self.of_text.weight, std=0.01)
        nn.init.normal_(self.of_use.weight, std=0.03)

    def forward(self, texts: Sequence[tuple[str, str]]) -> Cues:
        """Each text is a gist or title, and an explanation."""
        fields = [{"g": words(gist), "e": words(more)[:_MAX_WORDS]} for gist, more in texts]
        weighted, uses = list(map(_text_cues, fields)), list(map(_uses, fields))
        device = self.sides.weight.device
        vectors = self.of_text(
            _slots([cue for cues in weighted for cue in cues], self.of_text),
            torch.as_tensor(np.cumsum([0, *map(len, weighted[:-1])]), device=device),
            torch.tensor([weight for cues in weighted for weight in cues.values()], device=device),
        )
        ways = _slots([cue for used in uses for way in used.values() for cue in way], self.of_use)
        first, second = (
            (3 * self.sides(self.of_use(ways.view(-1, _USE_CUES)))).sigmoid().chunk(2, 1)
        )

        numbers: dict[str, int] = {}
        stems = [numbers.setdefault(stem, len(numbers)) for used in uses for stem in used]
        starts = np.cumsum([0, *map(len, uses)])
        lookup = np.full((len(texts), len(numbers)), -1)
        lookup[np.repeat(np.arange(len(texts)), np.diff(starts)), stems] = range(len(stems))
        return Cues(vectors, (first, second), starts, np.array(stems, dtype=np.int64), lookup)


def _text_cues(fields: dict[str, list[str]]) -> dict[str, float]:
    cues: dict[str, float] = {}
    for field, said in fields.items():
        if said:
            grams = dict.fromkeys([*said, *map(" ".join, pairwise(["^", *said, "$"]))])
            cues |= {f"{field} {gram}": len(grams) ** -0.5 for gram in grams}
            opening = [*(" ".join(said[:n]) for n in (1, 2, 3)), f"#{len(said).bit_length()}"]
            cues |= {f"{field}^{cue}": _OPENING_WEIGHT for cue in opening}
    return cues


def _uses(fields: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    """By stem: the stem, its ending, its place and its neighbours."""
    uses: dict[str, tuple[str, ...]] = {}
    for field, said in fields.items():
        around = ["^", "^", *said, "$"]
        for at, word in enumerate(said):
            if len(word) > 2 and (stem := _stem(word)) not in uses:
                uses[stem] = (
                    f"= {stem}",
                    f"+ {word[len(stem) :]}",
                    f"{field} {at.bit_length()}",
                    f"<< {around[at]}",
                    f"< {around[at + 1]}",
                    f"> {around[at + 3]}",
                )
    return uses


def _slots(cues: Sequence[str], table: nn.EmbeddingBag) -> Tensor:
    # Stored weights depend on this hash, and on the spelling of every cue.
    slots = [zlib.crc32(cue.encode(errors="replace")) % table.num_embeddings for cue in cues]
    return torch.tensor(slots, dtype=torch.long, device=table.weight.device)


@lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))
