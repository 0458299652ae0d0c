"""How often inference finds a known graph, and whether its confidences say how often."""

import random
from collections.abc import Iterator
from itertools import product
from statistics import mean

from benchmarks.data import Data, Row, means
from benchmarks.lists import cooking_trials
from benchmarks.synthetic import RandomTask, corrupted, infer, outline
from procedural import build
from procedural.core.runs import Run
from procedural.core.settings import Trees
from procedural.evaluation.outline import Outline
from procedural.evaluation.structure import structure_figures
from procedural.stages.infer.decision_trees import infer_with_trees

_STEPS, _CHOICES, _SEEDS = 14, 2, range(20)
_RUNS = (5, 20, 60)
_NOISE = ((0.0, 0.0), (0.1, 0.05), (0.3, 0.1))
_BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.0))


def recovery(_: Data) -> Iterator[Row]:
    for count, (dropped, swapped) in product(_RUNS, _NOISE):
        figures = []
        for task, runs in _cases(count, dropped, swapped):
            found, trees = infer(runs, _STEPS), infer_with_trees(runs, _STEPS, Trees())
            exact = [set(a) == set(b) for a, b in zip(found.requires, task.terms, strict=True)]
            figures.append(
                {
                    "paper edge_f1": _edge_f1(outline(trees.requires), task),
                    "edge_f1": _edge_f1(outline(found.requires, found.after), task),
                    "exact preconditions": mean(exact),
                    "exact ORs": mean(e for e, t in zip(exact, task.terms, strict=True) if t[1:]),
                }
            )
        yield {"runs": count, "dropped": f"{dropped:.0%}", "swapped": f"{swapped:.0%}"} | means(
            figures
        )


def calibration(data: Data) -> Iterator[Row]:
    for name, edges in (("random", list(_random_edges())), ("CaptainCook4D", list(_cooking(data)))):
        for low, high in _BANDS:
            if band := [edge for edge in edges if low < edge[0] <= high]:
                shares = means({"mean confidence": sure, "true": true} for sure, true in band)
                yield {
                    "graphs": name,
                    "confidence": f"{low} to {high}",
                    "edges": len(band),
                } | shares


def _cases(count: int, dropped: float, swapped: float) -> Iterator[tuple[RandomTask, list[Run]]]:
    for rng in map(random.Random, _SEEDS):
        task = RandomTask.draw(_STEPS, _CHOICES, rng)
        yield task, [corrupted(task.run(rng), dropped, swapped, rng) for _ in range(count)]


def _edge_f1(found: Outline, task: RandomTask) -> float:
    same = {step: step for step in range(_STEPS)}
    return structure_figures(found, outline(task.terms), same)["edge_f1"]


def _random_edges() -> Iterator[tuple[float, bool]]:
    for count, noise in product(_RUNS, _NOISE):
        for task, runs in _cases(count, *noise):
            true = outline(task.terms).order()
            for edge, confidence in infer(runs, _STEPS).confidence.items():
                yield confidence, true.has_edge(*edge)


def _cooking(data: Data) -> Iterator[tuple[float, bool]]:
    for trials in cooking_trials(data).values():
        for trial in trials:
            assert isinstance(trial.reference, Outline)
            labels, true = trial.reference.labels, trial.reference.order()
            graph = build(trial.sources, steps=labels, settings=trial.settings)
            number = {step.id: labels.index(step.label) for step in graph.steps}
            for edge in graph.edges:
                yield edge.confidence, true.has_edge(number[edge.earlier], number[edge.later])
