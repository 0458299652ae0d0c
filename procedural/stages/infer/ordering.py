"""By default: what is optional, what excludes what, and what needs what."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from procedural.backends.outputs import ModelOutputs
from procedural.core.runs import Choices, Preconditions
from procedural.core.settings import Settings
from procedural.stages.cluster.methods import Method, rival_steps
from procedural.stages.infer.choices import choices_in_lists
from procedural.stages.infer.dependencies import Dependencies
from procedural.stages.infer.kept_orders import kept_orders
from procedural.stages.infer.preconditions import preconditions
from procedural.stages.infer.sampler import sample_edges
from procedural.stages.screen.selection import Selection
from procedural.stages.tagging import RemarkKind, Tagging
from procedural.step_model.judgement import Judgement

_SAID_OFTEN = 0.25  # Of the sources that have the step.


def infer_preconditions(
    selection: Selection,
    tagging: Tagging,
    methods: Sequence[Method],
    told: Dependencies,
    prior: Judgement | None,
    settings: Settings,
    outputs: ModelOutputs,
) -> Preconditions:
    """The whole runs of step lists tell need from habit. Transcripts give only counts of pairs."""
    count, lists = len(tagging.steps), tagging.runs(source.id for source in selection.lists)
    said = Choices(often_said(tagging, "optional"), rival_steps(methods, count))
    choices = choices_in_lists(lists, count) | said | told.choices
    if selection.transcripts:
        precautions = {at for at, step in enumerate(tagging.steps) if step.safety}
        edges = kept_orders(
            tagging.orders(), choices.rivals, told.needed, precautions, sparse=tagging.is_searched
        )
    else:
        labels = outputs.encode(tagging.labels)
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
