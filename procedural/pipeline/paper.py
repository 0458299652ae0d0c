"""The method of Logeswaran et al. 2023: summarize, cluster, align, rank and infer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from procedural.backends.models import Role
from procedural.backends.outputs import ModelOutputs
from procedural.core.settings import Settings
from procedural.pipeline import checks
from procedural.pipeline.result import Result
from procedural.stages.align.details import find_remarks
from procedural.stages.align.greedy import align_greedily, closest_wordings
from procedural.stages.cluster.cliques import cluster_by_cliques
from procedural.stages.infer.decision_trees import infer_with_trees
from procedural.stages.passages import Document, KeyStep, embed_steps, given_steps, occurrences
from procedural.stages.rank.likelihood import rank
from procedural.stages.screen.selection import Selection
from procedural.stages.summarize.grounding import ground_summaries
from procedural.stages.summarize.summaries import listed_steps, summarize_as_published, summary_cost
from procedural.stages.tagging import Tagging, Tags
from procedural.stages.windows import embed_sources

_PUBLISHED: dict[Role, str] = {
    "llm": "InstructGPT (Davinci)",
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "ranker": "openai-community/gpt2-xl",
}
_UNSUPPORTED = "its summary has no step that the transcript supports"


def paper_method(
    selection: Selection, labels: Sequence[str], settings: Settings, outputs: ModelOutputs
) -> Result:
    """`labels` are the key steps, if they are given."""
    outputs.expected_tokens = summary_cost([s.transcript for s in selection.transcripts])
    documents = embed_sources(selection.used, settings.evidence, outputs)

    summaries = summarize_as_published(selection.task, selection.transcripts, outputs)
    outputs.models.release_llm()
    lines = {id: listed_steps(summary) for id, summary in summaries.items()}
    grounded = ground_summaries(summaries, lines, documents, settings.evidence.min_support, outputs)
    unsupported = summaries.keys() - grounded.documents.keys()
    selection = selection.without(unsupported, _UNSUPPORTED, even_restored=True)
    sequences = {s.id: grounded.documents.get(s.id, documents[s.id]) for s in selection.used}

    steps, notes = embed_steps(given_steps(labels), outputs), list[str]()
    if not labels:
        if not sequences:
            raise checks.nothing_listed(outputs.models.name("llm"), selection.task)
        steps, notes = cluster_by_cliques(list(sequences.values()), settings.cliques)
        checks.check_discovered(steps)

    result = align_rank_and_infer(selection, sequences, steps, settings, outputs)
    return replace(result, reports=grounded.reports, notes=notes)


def align_rank_and_infer(
    selection: Selection,
    sequences: Mapping[str, Document],
    steps: Sequence[KeyStep],
    settings: Settings,
    outputs: ModelOutputs,
) -> Result:
    """The later stages, which the paper's baselines share."""
    least = settings.greedy.min_similarity
    aligned = {id: align_greedily(sequence, steps, least) for id, sequence in sequences.items()}
    found = {id: occurrences(sequences[id], alignment) for id, alignment in aligned.items()}
    tags = {s.id: Tags(found[s.id], find_remarks(s, found[s.id])) for s in selection.used}
    tagging = Tagging(steps, tags)
    selection = checks.with_mentions(selection, tagging, selection.used)

    if settings.ranking_model and selection.transcripts:  # Step lists are taken as true.
        relabelled = {
            s.id: closest_wordings(sequences[s.id], aligned[s.id], steps)
            for s in selection.transcripts
        }
        selection = rank(selection, relabelled, settings.rank.keep, outputs, per_token=False)

    told = tagging.support(source.id for source in selection.used)
    tagging = tagging.keeping(at for at, step in enumerate(steps) if step.given or told[at])
    runs = tagging.runs(source.id for source in selection.used)
    preconditions = infer_with_trees(runs, len(tagging.steps), settings.trees)
    return Result(selection, tagging, preconditions, published=_PUBLISHED)
