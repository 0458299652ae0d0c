"""By default: what is optional, what excludes what, and what needs what."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from procedural.backends.outputs import ModelOutputs
from procedural.core.runs import Choices, Preconditions, Run
from procedural.core.settings import Settings
from procedural.graph.loops import Cycle, unroll
from procedural.stages.cluster.methods import Method, rival_steps
from procedural.stages.infer.choices import choices_in_lists
from procedural.stages.infer.dependencies import Dependencies
from procedural.stages.infer.kept_orders import kept_orders
from procedural.stages.infer.loops import find_loops
from procedural.stages.infer.preconditions import preconditions
from procedural.stages.infer.sampler import sample_edges
from procedural.stages.screen.selection import Selection
from procedural.stages.tagging import RemarkKind, Tagging
from procedural.step_model.judgement import Judgement

_SAID_OFTEN = 0.25  # Of the sources that have the step.


@dataclass(frozen=True)
class Passes:
    """The loops of step lists, and each list's run without its second and later rounds."""

    loops: dict[Cycle[int], int]  # With how many lists go round it.
    first: dict[str, Run]
    logged: bool


def unroll_lists(selection: Selection, tagging: Tagging, logged: bool) -> Passes:
    whole = {s.id: tuple(o.step for o in tagging.tags[s.id].occurrences) for s in selection.lists}
    variants = Counter(whole.values())
    cycles = [] if selection.transcripts else find_loops(variants, at_once=logged)
    first = {run: tuple(run[at] for at in unroll(run, cycles).first) for run in variants}
    loops = {
        one: sum(copies for run, copies in variants.items() if unroll(run, [one]).passes[1:])
        for one in cycles
    }
    return Passes(loops, {id: first[run] for id, run in whole.items()}, logged)


def infer_preconditions(
    selection: Selection,
    tagging: Tagging,
    passes: Passes,
    methods: Sequence[Method],
    told: Dependencies,
    prior: Judgement | None,
    settings: Settings,
    outputs: ModelOutputs,
) -> Preconditions:
    """The whole runs of step lists tell need from habit. Transcripts give only counts of pairs."""
    count, lists = len(tagging.steps), list(passes.first.values())
    rework = frozenset().union(*(loop.rework for loop in passes.loops))
    said = Choices(often_said(tagging, "optional") | rework, rival_steps(methods, count))
    choices = choices_in_lists(lists, count, logged=passes.logged) | said | told.choices
    if selection.transcripts:
        precautions = {at for at, step in enumerate(tagging.steps) if step.safety}
        edges = kept_orders(
            tagging.orders(), choices.rivals, told.needed, precautions, sparse=tagging.is_searched
        )
    else:
        labels = np.eye(count) if passes.logged else outputs.encode(tagging.labels)
        discounts = settings.prior.order_weight * prior.log_odds() if prior else np.zeros(())
        edges = sample_edges(lists, labels @ labels.T, choices.rivals, settings.sampler, discounts)
    return preconditions(edges, choices, lists)


def often_said(tagging: Tagging, kind: RemarkKind) -> frozenset[int]:
    support = tagging.support()
    sayers = Counter(
        step
        for tags in tagging.tags.values()
        for step in {r.step for r in tags.remarks if r.kind == kind}
    )
    return frozenset(
        step
        for step, count in sayers.items()
        if count >= max(_SAID_OFTEN * support[step], min(2, support[step]))
    )
