"""The default method: find the steps and their quotes, settle on the steps, and order them."""

from collections.abc import Sequence
from dataclasses import replace

from procedural.backends.outputs import ModelOutputs
from procedural.core.runs import reading_order
from procedural.core.settings import Settings
from procedural.pipeline import checks
from procedural.pipeline.logs import activities_as_steps
from procedural.pipeline.normal import search_within_budget
from procedural.pipeline.result import Found, Result
from procedural.pipeline.thorough import read_every_source
from procedural.stages.align.contradictions import judge_contradictions, plain_contradictions
from procedural.stages.cluster.methods import group_sources, with_steps
from procedural.stages.cluster.pruning import prune, with_spoken_options
from procedural.stages.cluster.sections import name_sections
from procedural.stages.infer.dependencies import Dependencies, mark_edges, propose_dependencies
from procedural.stages.infer.ordering import infer_preconditions, often_said, unroll_lists
from procedural.stages.infer.routes import find_routes
from procedural.stages.rank.likelihood import rank
from procedural.stages.screen.selection import Selection
from procedural.step_model.judgement import judge

_NO_LIST = (
    "The language model wrote no usable list of steps, so the work was that of --effort normal."
)


def default_method(
    selection: Selection, labels: Sequence[str], settings: Settings, outputs: ModelOutputs
) -> Result:
    """`labels` are the key steps, if they are given."""
    task, thorough = selection.task, settings.effort == "thorough"
    if found := activities_as_steps(selection, labels, settings.add_steps):
        thorough = False
    elif thorough:
        found = read_every_source(selection, labels, settings, outputs)
    if found is None:
        found = search_within_budget(selection, labels, settings, outputs)
        found, thorough = replace(found, doubts=[*found.doubts, *[_NO_LIST] * thorough]), False

    found = _settled(found, settings, outputs)
    selection, tagging = found.selection, found.used
    methods = with_steps(tagging, group_sources(tagging, found.methods, task))

    told = propose_dependencies(task, tagging, outputs) if thorough else Dependencies.none(tagging)
    prior = judge(task, tagging.labels, outputs) if settings.model else None
    passes = unroll_lists(selection, tagging, found.from_log)
    preconditions = infer_preconditions(
        selection, tagging, passes, methods, told, prior, settings, outputs
    )

    order, edges = reading_order(tagging.runs(), preconditions), sorted(preconditions.confidence)
    looped = frozenset().union(*(loop.steps for loop in passes.loops))
    if not selection.transcripts:
        named = {step: tagging.steps[step].label for step in order}
        methods = find_routes(passes.first, preconditions, looped, named)
    has_llm = "llm" in outputs.tokens
    return Result(
        selection,
        found.tagging,
        preconditions,
        methods,
        repeated=often_said(tagging, "repeat")
        | {b for loop in passes.loops for _, b in loop.returns},
        loops=passes.loops,
        from_log=found.from_log,
        sections=name_sections(task, tagging.labels, order, outputs) if has_llm else {},
        verdicts=mark_edges(task, tagging.labels, edges, outputs) if thorough else {},
        contradictions=judge_contradictions(task, tagging, outputs)
        if thorough
        else plain_contradictions(tagging),
        reports=found.reports,
        notes=found.notes,
        doubts=found.doubts,
    )


def _settled(found: Found, settings: Settings, outputs: ModelOutputs) -> Found:
    """With only the steps that the quotes bear out, and only the sources that count."""
    selection, tagging, notes = found.selection, found.used, list(found.notes)
    if selection.transcripts or (settings.effort == "thorough" and not found.from_log):
        groups = group_sources(tagging, found.methods, selection.task)
        share = settings.align.min_share * (0.5 if settings.granularity == "fine" else 1)
        tagging = with_spoken_options(prune(tagging, groups.values(), share), selection.used)
    checks.check_discovered(tagging.steps)

    if settings.model:
        doubted = judge(selection.task, tagging.labels, outputs).off_task(
            settings.prior.min_relevance
        )
        if off_task := [
            at for at in doubted if not (tagging.steps[at].given or tagging.steps[at].safety)
        ]:
            dropped = "; ".join(tagging.labels[at] for at in off_task)
            notes.append(f"Dropped as off task by the step model: {dropped}.")
            tagging = tagging.keeping(set(range(len(tagging.steps))) - set(off_task))

    selection = checks.with_mentions(selection, tagging, selection.lists)
    if settings.ranking_model:
        runs = ((source.id, tagging.tags[source.id].run) for source in selection.transcripts)
        sequences = {id: [tagging.labels[step] for step in run] for id, run in runs if run}
        selection = rank(selection, sequences, settings.rank.keep, outputs, per_token=True)
    return replace(found, selection=selection, tagging=tagging, notes=notes)
