"""From what a person calls a step to its id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from procedural.backends.models import Models
from procedural.backends.neighbours import unit
from procedural.backends.protocols import ChatBackend, Vectors
from procedural.core.english import verb, words
from procedural.core.text import normal_form
from procedural.graph.model import TaskGraph
from procedural.query.llm_matching import NAMES, REPORTS, choose_steps
from procedural.query.matches import Candidate, Match, UnclearStepError
from procedural.query.reports import as_order, clauses

if TYPE_CHECKING:
    from procedural.query.similarity import Matcher

Encode = Callable[[Sequence[str]], Vectors]  # To unit vectors.
OpenModel = Callable[[], ChatBackend]

_WORDINGS, _OTHER_WORDINGS = 20, 200  # The commonest of each step, and of no step.
_NAMES_HELD = 1024
_CANDIDATES, _LEAST_CHANCE = 3, 0.03


def lazy_encoder(models: Models) -> Encode:
    return lambda texts: unit(models.encoder.encode(texts))


def lazy_llm(models: Models) -> OpenModel | None:
    """None unless the language model is to do the matching."""
    is_wanted = "llm" in models.own or models.settings.match_with == "llm"
    return (lambda: models.llm) if is_wanted else None


class StepNames:
    """Tries ids, labels and known wordings, and only then `llm` or else the encoder."""

    def __init__(self, graph: TaskGraph, encode: Encode, llm: OpenModel | None = None) -> None:
        self._graph, self._encode, self._llm = graph, encode, llm
        self._labels = {step.id: step.label for step in graph.steps}
        self._known = lru_cache(_NAMES_HELD)(self.exact)

    def exact(self, words: str) -> Match | None:
        """What can be said without a model."""
        if words in self._labels:
            return Match(words=words, step=words, by="id")
        form = normal_form(words)
        labelled = [id for id, label in self._labels.items() if label == words]
        labelled = labelled or [id for id, known in self._forms.items() if form == known]
        ids = labelled or self._taught.get(form)
        ids = ids or [id for id, said in self._wordings.items() if id and form in said]
        if len(ids) == 1:
            return Match(words=words, step=ids[0], by="label" if labelled else "wording")
        if ids or not form or not self._labels:
            return self._in_doubt(words, [(1.0, id) for id in ids])
        return None

    def labelled(self, words: str) -> str | None:
        """The step that has these words as its label."""
        found = self.exact(words)
        is_label = found and found.step and self._forms[found.step] == normal_form(words)
        return found.step if found and is_label else None

    def match(self, names: Sequence[str], *, exact: bool = False) -> list[Match]:
        """Each is the name of one step. No model is asked about `exact` names."""
        known = {name: self._known(name) for name in dict.fromkeys(names)}
        if exact:
            return [known[name] or Match(words=name, step=None) for name in names]
        others = [name for name, match in known.items() if not match]
        guessed = dict(zip(others, self._guess(others) if others else (), strict=True))
        return [known[name] or guessed[name] for name in names]

    def certain(self, names: Sequence[str]) -> tuple[list[str], tuple[Match, ...]]:
        """The id for each name, and the matches that were not by id or label."""
        matches = self.match(names)
        if unclear := [match for match in matches if match.step is None]:
            raise UnclearStepError(unclear)
        loose = tuple(match for match in matches if match.is_loose)
        return [match.step for match in matches if match.step is not None], loose

    def reported(self, reports: Sequence[str]) -> list[list[Match]]:
        """Each report may tell of several steps, or of none."""
        found = {report: [match] for report in reports if (match := self.exact(report))}
        if others := [report for report in dict.fromkeys(reports) if report not in found]:
            told = self._ask(self._llm, others, REPORTS) if self._llm else self._by_clause(others)
            found.update(zip(others, told, strict=True))
        return [found[report] for report in reports]

    @cached_property
    def matcher(self) -> "Matcher":
        from procedural.query.similarity import Matcher  # It loads SciPy, which ids do not need.

        def commonest(id: str | None, count: int) -> list[str]:
            return [form for form, _ in self._wordings.get(id, Counter()).most_common(count)]

        steps = [
            [self._forms[step.id], *map(normal_form, step.wordings), *commonest(step.id, _WORDINGS)]
            for step in self._graph.steps
        ]
        distinct = [list(dict.fromkeys(own)) for own in steps]
        others = [form for form in commonest(None, _OTHER_WORDINGS) if not self.exact(form)]
        return Matcher(distinct, others, self._encode)

    def as_order(self, text: str) -> str:
        return normal_form(as_order(text, self._verbs))

    def _by_clause(self, reports: Sequence[str]) -> list[list[Match]]:
        """One step's wording may have two verbs, so a report is also tried whole."""
        split = [clauses(report, self._verbs) for report in reports]
        texts = [*reports, *(one.words for own in split for one in own if one.is_done)]
        known, told = dict(zip(texts, self.match(texts), strict=True)), []
        for report, own in zip(reports, split, strict=True):
            parts = [
                known[one.words] if one.is_done else Match(words=one.words, step=None, done=False)
                for one in own
            ]
            steps, whole = {part.step for part in parts} - {None}, known[report]
            is_one = all(one.is_done for one in own) and steps <= {whole.step}
            told.append([whole] if is_one and (len(own) == 1 or not steps) else parts)
        return told

    def _guess(self, texts: Sequence[str]) -> list[Match]:
        if self._llm:
            told = self._ask(self._llm, texts, NAMES)
            return [
                own[0] if len(own) == 1 else self._in_doubt(text, [(1.0, m.step) for m in own])
                for text, own in zip(texts, told, strict=True)
            ]
        ids, matches = list(self._labels), []
        guesses = self.matcher.guess([self.as_order(text) for text in texts])
        for text, (chances, at) in zip(texts, guesses, strict=True):
            if at is None:
                matches.append(self._in_doubt(text, list(zip(chances.tolist(), ids, strict=True))))
            else:
                matches.append(Match(words=text, step=ids[at], by="meaning"))
        return matches

    def _ask(self, llm: OpenModel, texts: Sequence[str], rule: str) -> list[list[Match]]:
        ids, labels = list(self._labels), list(self._labels.values())
        chosen = choose_steps(llm(), self._graph.task, labels, texts, rule)
        return [
            [Match(words=text, step=ids[at], by="meaning") for at in own]
            or [Match(words=text, step=None)]
            for text, own in zip(texts, chosen, strict=True)
        ]

    def _in_doubt(self, words: str, chances: Sequence[tuple[float, str | None]]) -> Match:
        candidates = (
            Candidate(id=id, label=self._labels[id], score=round(chance, 2))
            for chance, id in sorted(chances, key=lambda one: -one[0])[:_CANDIDATES]
            if id and chance >= _LEAST_CHANCE
        )
        return Match(words=words, step=None, candidates=tuple(candidates))

    @cached_property
    def _forms(self) -> dict[str, str]:
        return {id: normal_form(label) for id, label in self._labels.items()}

    @cached_property
    def _taught(self) -> dict[str, list[str]]:
        return {normal_form(one): [step.id] for step in self._graph.steps for one in step.wordings}

    @cached_property
    def _verbs(self) -> dict[str, str]:
        return {verb(label): word for label in self._labels.values() for word in words(label)[:1]}

    @cached_property
    def _wordings(self) -> dict[str | None, Counter[str]]:
        said: dict[str | None, Counter[str]] = defaultdict(Counter)
        for source in self._graph.sources:
            for mention in source.mentions if source.used else ():
                said[mention.step][normal_form(mention.text)] += 1
        return dict(said)
