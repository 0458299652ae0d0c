"""The figures of a step model. `docs/step-model.md` defines each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np
from sklearn.manifold import TSNE
from sklearn.metrics import roc_auc_score

from procedural.core import progress
from procedural.core.procedures import NO_ORDER, Procedure
from procedural.core.settings import Ordering
from procedural.step_model import scores
from procedural.step_model.integer_program.partial_order import list_confidence
from procedural.step_model.integer_program.program import pairs_to_decide, solve
from procedural.step_model.model import Probabilities, StepModel, predictions
from procedural.step_model.networks.batches import Floats, asking, in_groups

_BINS = 10
_SHARES = [tenths / 10 for tenths in range(10)]
_CURVE_LISTS, _CURVE_STEPS = 200, range(3, 16)  # Each list is solved once for every share.
_MAPPED_TASKS = 50


@dataclass(frozen=True)
class Case:
    """One shuffled list: what the model said of its pairs, and the truth."""

    before: Probabilities
    truth: Floats
    ordered: bool | None

    @property
    def has_order(self) -> bool:
        return bool((self.truth == 1).any())

    def accuracy(self) -> float:
        return float((0.5 + np.sign(self.before - NO_ORDER) / 2)[self.truth == 1].mean())

    def errors(self, ambiguous: float, settings: Ordering) -> tuple[int, int]:
        """How many of the true pairs the integer program reverses, and how many it decides."""
        found = solve(self.before, pairs_to_decide(len(self.truth), ambiguous), settings)
        truths = [self.truth[pair] for pair in found.pairs]
        return truths.count(0), truths.count(0) + truths.count(1)


@dataclass(frozen=True)
class Assessment:
    marks: scores.Marks
    cases: list[Case]

    def figures(self, settings: Ordering) -> dict[str, float]:
        """Those that the data has labels for."""
        relevance, order = self.marks
        cases = [case for case in self.cases if case.has_order]
        sure = [c for c in cases if list_confidence(c.before) >= settings.min_confidence]
        figures = {
            "relevance": relevance.accuracy() if (relevance.truth == 0).any() else None,
            "order": order.accuracy(),
            "order_solved": mean(_solved(cases, settings)) if cases else None,
            "judged_ordered": len(sure) / len(cases) if cases else None,
            "order_if_judged_ordered": mean(case.accuracy() for case in sure) if sure else None,
            "relevance_calibration_error": _calibration_error(relevance),
            "order_calibration_error": _calibration_error(order),
            **self._finding_no_order(settings),
        }
        return {name: value for name, value in figures.items() if value is not None}

    def ambiguity(self, settings: Ordering) -> list[dict[str, float]]:
        """Figure 3 of the paper, and the error among the pairs that are decided."""
        cases = [c for c in self.cases if c.has_order and len(c.truth) in _CURVE_STEPS]
        cases, curve = cases[:_CURVE_LISTS], []
        pairs = sum(int((case.truth == 1).sum()) for case in cases)
        with progress.bar("Solving with more and more pairs undecided", len(_SHARES)) as advance:
            for share in _SHARES if cases else ():
                wrong, decided = np.sum([case.errors(share, settings) for case in cases], axis=0)
                errors = {"error": wrong / pairs, "error_if_decided": wrong / max(decided, 1)}
                curve.append({"ambiguous": share, **{k: float(v) for k, v in errors.items()}})
                advance(1)
        return curve

    def _finding_no_order(self, settings: Ordering) -> dict[str, float]:
        figures = {}
        labelled = [case for case in self.cases if case.ordered is not None]
        labels = np.array([case.ordered for case in labelled])
        if len(set(labels)) == 2:
            confidences = np.array([list_confidence(case.before) for case in labelled])
            figures["ordered_list_auc"] = roc_auc_score(labels, confidences)
            figures["ordered_list_accuracy"] = np.mean(
                labels == (confidences >= settings.min_confidence)
            )
        order = self.marks[1]
        if len((is_ordered := order.truth != NO_ORDER).unique()) == 2:
            figures["ordered_pair_auc"] = roc_auc_score(is_ordered, order.logits.abs())
        return {name: float(value) for name, value in figures.items()}


def assess(model: StepModel, procedures: Sequence[Procedure], title: str) -> Assessment:
    """The procedures must be in no order of topic, since wrong tasks are drawn from nearby."""
    rng, marks, cases = np.random.default_rng(0), [], []
    with progress.bar(title, len(procedures)) as advance:
        for group in in_groups([procedure.shuffled(rng) for procedure in procedures]):
            batch = asking(group, rng)
            answers = model.answer(batch)
            marks.append(scores.mark(batch, answers))
            for procedure, said in zip(group, predictions(batch, answers), strict=True):
                cases.append(Case(said.before, procedure.precedence(), procedure.ordered))
            advance(len(group))
    return Assessment(scores.gathered(marks), cases)


def task_map(model: StepModel, procedures: Sequence[Procedure]) -> dict[str, tuple[float, float]]:
    """Figure 4 of the paper: some tasks, placed by t-SNE of their vectors."""
    tasks = list(dict.fromkeys(procedure.topic for procedure in procedures))[:_MAPPED_TASKS]
    vectors = model.embed(tasks)
    if len(np.unique(vectors, axis=0)) < 3:
        return {}
    tsne = TSNE(perplexity=min(8, len(tasks) / 3), metric="cosine", init="random", random_state=0)
    return dict(zip(tasks, map(tuple, tsne.fit_transform(vectors).tolist()), strict=True))


def _solved(cases: Sequence[Case], settings: Ordering) -> Iterator[float]:
    for case in cases:
        wrong, decided = case.errors(0, settings)
        yield 1 - wrong / decided


def _calibration_error(marked: scores.Marked) -> float | None:
    """The mean gap between a probability and how often it came true, over bins of probability."""
    said, truth, weights = (
        v.numpy() for v in (marked.logits.sigmoid(), marked.truth, marked.weights)
    )
    if len(set(truth.tolist())) < 2:
        return None
    gaps = np.bincount((said * _BINS).astype(int).clip(max=_BINS - 1), weights * (said - truth))
    return float(np.abs(gaps).sum() / weights.sum())
