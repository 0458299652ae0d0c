"""What the stages hand each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from procedural.backends.chats import Span
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Vectors
from procedural.core.english import stems
from procedural.core.text import normal_form

# For one document, in its order: the index of a passage, and of a key step that it speaks of.
Alignment = list[tuple[int, int]]

# What `similarities` gives at least for the very words of a wording, and never for a cosine.
SAME_WORDS = 2


@dataclass(frozen=True)
class Passage:
    """A wording, with the words of the source that back it."""

    text: str
    quote: str
    start: float | None = None
    end: float | None = None
    span: Span = (0, 0)


@dataclass(frozen=True)
class Document:
    """What one source says, in order, with a unit vector for each passage.

    The passages are the lines of a list, the lines of a summary, or windows of a transcript.
    """

    passages: tuple[Passage, ...]
    vectors: Vectors
    multilingual: bool = False  # Whether its vectors can be compared with another language's.

    @property
    def texts(self) -> list[str]:
        return [passage.text for passage in self.passages]

    @cached_property
    def said(self) -> list[set[str]]:
        """The stems in each passage."""
        return [set(stems(text)) for text in self.texts]


@dataclass(frozen=True)
class KeyStep:
    """The wordings that mean one step. The first is its label."""

    wordings: tuple[str, ...]
    # Of the wordings, where a stage compares them.
    vectors: Vectors = field(default_factory=lambda: np.zeros((0, 0), dtype=np.float32))
    options: tuple[str, ...] = ()  # Other things that it can be done with.
    safety: bool = False
    given: bool = False  # By the user.
    listed_by: frozenset[str] = frozenset()  # The sources whose summaries have it.

    @classmethod
    def merged(cls, steps: Sequence["KeyStep"]) -> "KeyStep":
        if len(steps) == 1:
            return steps[0]
        return cls(
            tuple(dict.fromkeys(wording for step in steps for wording in step.wordings)),
            options=tuple(dict.fromkeys(option for step in steps for option in step.options)),
            safety=any(step.safety for step in steps),
            given=any(step.given for step in steps),
        )

    @property
    def label(self) -> str:
        return self.wordings[0]

    @cached_property
    def forms(self) -> frozenset[str]:
        return frozenset(map(normal_form, self.wordings))


class Occurrence(NamedTuple):
    """A key step in a source. `at` is the passage's place among the source's own."""

    at: int
    step: int
    passage: Passage


def occurrences(document: Document, alignment: Alignment) -> list[Occurrence]:
    return [Occurrence(at, step, document.passages[at]) for at, step in alignment]


def embed(groups: Iterable[Sequence[Passage]], outputs: ModelOutputs) -> list[Document]:
    """Each group with its unit vectors. The cache has an entry for each."""
    held = list(map(tuple, groups))
    vectors = outputs.vectors([[passage.text for passage in group] for group in held])
    multilingual = outputs.models.is_multilingual
    return [Document(*both, multilingual) for both in zip(held, vectors, strict=True)]


def given_steps(labels: Sequence[str]) -> list[KeyStep]:
    return [KeyStep((label,), given=True) for label in labels]


def embed_steps(steps: Sequence[KeyStep], outputs: ModelOutputs) -> list[KeyStep]:
    vectors = outputs.encode([wording for step in steps for wording in step.wordings])
    parts = np.split(vectors, np.cumsum([len(step.wordings) for step in steps]))
    return [replace(step, vectors=own) for step, own in zip(steps, parts[:-1], strict=True)]


def as_passages(texts: Iterable[str]) -> tuple[Passage, ...]:
    """Lines that are their own quotes."""
    return tuple(Passage(text, text) for text in texts)


def similarities(document: Document, steps: Sequence[KeyStep]) -> Vectors:
    """`[i, j]` is the cosine of passage i and the closest wording of step j.

    The very words of a wording score above any cosine, since an encoder gives one vector to texts
    that differ only in what it cannot read.
    """
    closest = np.stack([(document.vectors @ step.vectors.T).max(axis=1) for step in steps], axis=1)
    closest[[not text.strip() for text in document.texts]] = -1
    scores: Vectors = closest + (SAME_WORDS + 1) * _same_words(document.texts, steps)
    return scores


def _same_words(texts: list[str], steps: Sequence[KeyStep]) -> NDArray[np.float32]:
    forms = [normal_form(text) for text in texts]
    bonus = np.zeros((len(texts), len(steps)), dtype=np.float32)
    for column, step in enumerate(steps):
        bonus[:, column] = [
            (form in step.forms) + (text == step.label)
            for form, text in zip(forms, texts, strict=True)
        ]
    return bonus
