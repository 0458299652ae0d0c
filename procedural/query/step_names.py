"""From what a person calls a step to its id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from procedural.backends.models import Models
from procedural.backends.neighbours import unit
from procedural.backends.protocols import ChatBackend, Vectors
from procedural.core.text import normal_form
from procedural.graph.model import TaskGraph
from procedural.query.llm_matching import choose_steps
from procedural.query.matches import Candidate, Match, UnclearStepError
from procedural.stages.passages import KeyStep

Encode = Callable[[Sequence[str]], Vectors]  # To unit vectors.

_WORDINGS = 20  # Of each step, the commonest.
_CANDIDATES, _LEAST_SCORE = 3, 0.3


def lazy_encoder(models: Models) -> Encode:
    return lambda texts: unit(models.encoder.encode(texts))


class StepNames:
    """Tries ids, labels and the sources' wordings, and only then `llm` or else the encoder."""

    def __init__(self, graph: TaskGraph, encode: Encode, llm: ChatBackend | None = None) -> None:
        self._graph, self._encode, self._llm = graph, encode, llm
        self._labels = {step.id: step.label for step in graph.steps}

    def exact(self, words: str) -> Match | None:
        """What can be said without an encoder."""
        if words in self._labels:
            return Match(words=words, step=words, by="id")
        form = normal_form(words)
        labelled = [id for id, label in self._labels.items() if label == words]
        labelled = labelled or [id for id, known in self._forms.items() if form == known]
        ids = labelled or [id for id, said in self._wordings.items() if form in said]
        if len(ids) == 1:
            return Match(words=words, step=ids[0], by="label" if labelled else "wording")
        if ids or not form or not self._labels:
            return self._in_doubt(words, [(1.0, id) for id in ids])
        return None

    def match(self, names: Sequence[str]) -> list[Match]:
        known = {words: self.exact(words) for words in dict.fromkeys(names)}
        others = [words for words, match in known.items() if not match]
        guessed = dict(zip(others, self._guess(others) if others else (), strict=True))
        found = {words: match or guessed[words] for words, match in known.items()}
        return [found[words] for words in names]

    def certain(self, names: Sequence[str]) -> tuple[list[str], tuple[Match, ...]]:
        """The id for each name, and the matches that were not by id or label."""
        matches = self.match(names)
        if unclear := [match for match in matches if match.step is None]:
            raise UnclearStepError(unclear)
        loose = tuple(match for match in matches if match.by in ("wording", "meaning"))
        return [match.step for match in matches if match.step is not None], loose

    def _guess(self, texts: Sequence[str]) -> list[Match]:
        if self._llm is None:
            return list(map(self._by_meaning, texts, self._encode(texts)))
        ids = list(self._labels)
        chosen = choose_steps(self._llm, self._graph.task, list(self._labels.values()), texts)
        return [
            Match(words=words, step=None)
            if at is None
            else Match(words=words, step=ids[at], by="meaning")
            for words, at in zip(texts, chosen, strict=True)
        ]

    def _by_meaning(self, words: str, vector: Vectors) -> Match:
        from procedural.query import similarity  # It loads scikit-learn, which ids do not need.

        scored = zip(similarity.scores(words, vector, self._key_steps), self._labels, strict=True)
        ranked = sorted(scored, reverse=True)
        vague = similarity.fits_several(words, self._labels.values())
        if not vague and similarity.is_sure([score for score, _ in ranked]):
            return Match(words=words, step=ranked[0][1], by="meaning")
        return self._in_doubt(words, ranked)

    def _in_doubt(self, words: str, ranked: list[tuple[float, str]]) -> Match:
        candidates = (
            Candidate(id=id, label=self._labels[id], score=round(score, 2))
            for score, id in ranked[:_CANDIDATES]
            if score >= _LEAST_SCORE
        )
        return Match(words=words, step=None, candidates=tuple(candidates))

    @cached_property
    def _forms(self) -> dict[str, str]:
        return {id: normal_form(label) for id, label in self._labels.items()}

    @cached_property
    def _wordings(self) -> dict[str, Counter[str]]:
        said: dict[str, Counter[str]] = defaultdict(Counter)
        for source in self._graph.sources:
            for mention in source.mentions:
                if source.used and mention.step is not None:
                    said[mention.step][normal_form(mention.text)] += 1
        return dict(said)

    @cached_property
    def _key_steps(self) -> list[KeyStep]:
        groups = []
        for id, label in self._forms.items():
            common = self._wordings.get(id, Counter()).most_common(_WORDINGS)
            groups.append(tuple(dict.fromkeys([label, *(wording for wording, _ in common)])))
        vectors, steps = self._encode([wording for group in groups for wording in group]), []
        for group in groups:
            steps.append(KeyStep(group, vectors[: len(group)]))
            vectors = vectors[len(group) :]
        return steps
