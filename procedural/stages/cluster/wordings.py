"""The distinct wordings in some documents, which are what both ways of clustering group."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from procedural.backends.protocols import Vectors
from procedural.core.errors import InputError
from procedural.core.text import normal_form
from procedural.stages.passages import Document, KeyStep

Group = list[int]  # Of wordings, by their index.

MAX_WORDINGS = 500_000
_COST_PER_LETTER = 0.003  # Of two wordings that are about as typical, the shorter is the label.


@dataclass(frozen=True)
class Wordings:
    texts: list[str]
    vectors: Vectors
    counts: NDArray[np.float32]  # How often each is used.
    positions: NDArray[np.float32]  # Its mean place in a document, from 0 to 1.
    documents: list[frozenset[int]]  # The documents that use it.
    sequences: list[list[int]]  # The wordings of each document, in its order.

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Wordings":
        uses: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, document in enumerate(documents):
            for at, text in enumerate(document.texts):
                if form := normal_form(text):
                    uses[form].append((number, at))
        if len(uses) > MAX_WORDINGS:
            raise InputError(
                f"The sources word their steps in {len(uses):,} ways, and the limit for finding key"
                f" steps is {MAX_WORDINGS:,}. Give fewer sources, or the key steps with --steps."
            )
        groups = list(uses.values())
        numbers = {form: number for number, form in enumerate(uses)}
        forms = (map(normal_form, document.texts) for document in documents)
        spellings = (Counter(documents[n].passages[at].text for n, at in g) for g in groups)
        places = ([(at + 0.5) / len(documents[n].passages) for n, at in g] for g in groups)
        return cls(
            texts=[spelling.most_common(1)[0][0].strip() for spelling in spellings],
            vectors=np.array([documents[group[0][0]].vectors[group[0][1]] for group in groups]),
            counts=np.array([len(group) for group in groups], dtype=np.float32),
            positions=np.array([np.mean(place) for place in places], dtype=np.float32),
            documents=[frozenset(number for number, _ in group) for group in groups],
            sequences=[[numbers[form] for form in own if form] for own in forms],
        )

    def centre(self, members: Collection[int]) -> Vectors:
        """The mean vector. The product of two is the mean cosine between their members."""
        rows = sorted(members)
        return np.average(self.vectors[rows], axis=0, weights=self.counts[rows])

    def place(self, members: Collection[int]) -> float:
        rows = sorted(members)
        return float(np.average(self.positions[rows], weights=self.counts[rows]))

    def users(self, members: Collection[int]) -> frozenset[int]:
        return frozenset().union(*(self.documents[member] for member in members))

    def key_step(self, members: Collection[int]) -> KeyStep:
        """The members as a step, labelled by the most typical."""
        rows = sorted(members)
        lengths = np.array([len(self.texts[row]) for row in rows])
        merits = self.vectors[rows] @ self.centre(rows) - _COST_PER_LETTER * lengths
        typical = rows[int(merits.round(5).argmax())]
        rows.sort(key=lambda row: row != typical)
        return KeyStep(tuple(self.texts[row] for row in rows), self.vectors[rows])
