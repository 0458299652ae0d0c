"""Finding the steps in sources that no language model reads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from procedural.backends.outputs import ModelOutputs
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.stages.align.details import find_remarks
from procedural.stages.align.line_matching import match_lines
from procedural.stages.align.reranking import best_lines
from procedural.stages.passages import Alignment, Document, KeyStep, embed_steps, occurrences
from procedural.stages.tagging import Tags


def search_sources(
    sources: Sequence[Source],
    documents: Mapping[str, Document],
    steps: Sequence[KeyStep],
    settings: Settings,
    outputs: ModelOutputs,
) -> dict[str, Tags]:
    """`documents` has the embedded lines of each source."""
    if not sources:
        return {}
    steps = embed_steps(steps, outputs)
    transcripts = {s.id: documents[s.id] for s in sources if not s.steps}
    alignments = _likely_lines(transcripts, steps, settings.align.min_chance, outputs)
    tags = {}
    for source in sources:
        lines = documents[source.id]
        if source.steps:
            found = occurrences(lines, match_lines(lines, steps, settings.align.min_similarity))
        else:
            found = [
                one._replace(passage=replace(one.passage, text=steps[one.step].label))
                for one in occurrences(lines, alignments[source.id])
            ]
        tags[source.id] = Tags(found, find_remarks(source, found))
    return tags


def _likely_lines(
    transcripts: Mapping[str, Document],
    steps: Sequence[KeyStep],
    least: float,
    outputs: ModelOutputs,
) -> dict[str, Alignment]:
    if not transcripts:
        return {}
    best = best_lines(transcripts, steps, outputs, distinct=True)
    return {
        id: sorted((int(lines[step]), int(step)) for step in np.flatnonzero(chances >= least))
        for id, lines, chances in zip(transcripts, best.lines, best.chances, strict=True)
    }
