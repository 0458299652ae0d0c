"""Putting what a method found together as a `TaskGraph`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

import networkx as nx

from procedural.core.english import stems
from procedural.core.records import Source
from procedural.core.runs import Preconditions, count_orders, usual_order
from procedural.core.settings import Settings
from procedural.graph.model import Detail, Edge, Mention, SourceReport, Step, TaskGraph
from procedural.pipeline.ids import step_ids
from procedural.pipeline.result import Result
from procedural.stages.align.details import Remark

MAX_DETAILS = 10  # Of each kind, for one step.

_FEW_SOURCES = 5
_LEAST_SHARED = 0.4


def assemble(found: Result, settings: Settings, previous: TaskGraph | None = None) -> TaskGraph:
    runs, count, preconditions = found.runs, len(found.steps), found.preconditions
    ids = step_ids(found.steps, previous)
    order = _reading_order(usual_order(runs, count), preconditions)
    support = Counter(step for run in runs for step in run)
    before = count_orders(runs, count)

    def named(steps: Collection[int]) -> tuple[str, ...]:
        return tuple(ids[step] for step in order if step in steps)

    steps = (
        Step(
            id=ids[step],
            label=found.steps[step].label,
            support=support[step],
            optional=step in preconditions.optional,
            requires=tuple(map(named, preconditions.requires[step])),
            after=named(preconditions.after.get(step, ())),
            alternatives=named(preconditions.alternatives.get(step, ())),
            repeats=step in found.repeated,
            details=tuple(_details([remark for remark in found.remarks if remark.step == step])),
        )
        for step in order
    )
    edges = (
        Edge(
            earlier=ids[a],
            later=ids[b],
            confidence=round(preconditions.confidence[a, b], 3),
            agree=int(before[a, b]),
            disagree=int(before[b, a]),
        )
        for b in order
        for a in order
        if (a, b) in preconditions.confidence
    )
    return TaskGraph(
        task=found.selection.task,
        steps=tuple(steps),
        edges=tuple(edges),
        notes=(*found.notes, *_cautions(found, support)),
        models=found.models,
        settings=settings.method(),
        sources=tuple(_report(source, found, ids) for source in found.selection.sources),
    )


def _reading_order(usual: list[int], preconditions: Preconditions) -> list[int]:
    """The usual order, as far as every step can follow its preconditions."""
    graph = nx.DiGraph(list(preconditions.confidence))
    graph.add_nodes_from(usual)
    return list(nx.lexicographical_topological_sort(graph, key=usual.index))


def _details(remarks: Sequence[Remark]) -> Iterator[Detail]:
    """One quote for each distinct remark on a step. Those that most sources make come first."""
    for kind in ("warning", "amount", "time"):
        alike = defaultdict(list)
        for remark in remarks:
            if remark.kind == kind:
                alike[tuple(stems(remark.said.text))].append(remark)
        commonest = sorted(alike.values(), key=len, reverse=True)
        quoted = {group[0].said.quote: group[0] for group in commonest}
        for remark in list(quoted.values())[:MAX_DETAILS]:
            said = remark.said
            yield Detail(
                kind=kind, quote=said.quote, source=remark.source, start=said.start, end=said.end
            )


def _mentions(source: Source, found: Result, ids: list[str]) -> Iterator[Mention]:
    own = found.occurrences.get(source.id, [])
    if source.steps:
        matched = {one.at: ids[one.step] for one in own}
        for at, line in enumerate(source.steps):
            yield Mention(step=matched.get(at), text=line.gist, quote=line.gist)
        return
    for _, step, said in own:
        yield Mention(
            step=ids[step], text=said.text, quote=said.quote, start=said.start, end=said.end
        )


def _report(source: Source, found: Result, ids: list[str]) -> SourceReport:
    return SourceReport(
        id=source.id,
        title=source.title,
        url=source.url,
        chapters=source.chapters or (),
        used=source.id not in found.selection.left_out,
        reason=found.selection.left_out.get(source.id),
        mentions=tuple(_mentions(source, found, ids)),
        summary=found.reports.get(source.id),
    )


def _cautions(found: Result, support: Counter[int]) -> Iterator[str]:
    used = len(found.selection.used)
    if used == 1:
        yield "One source shows one order, and cannot tell which parts of it are needed."
    elif 1 < used < _FEW_SOURCES:
        yield f"With only {used} sources, an edge may be habit or chance. Add more to be sure."
    elif (shared := median(support.values()) / used) < _LEAST_SHARED:
        yield (
            f"Few sources agree: a typical step is in only {shared:.0%} of them."
            " They may show different tasks or methods, and the graph may mix them."
        )
    if used < len(found.selection.sources) / 2:
        yield f"Only {used} of {len(found.selection.sources)} sources could be used."
    if unseen := [step.label for at, step in enumerate(found.steps) if not support[at]]:
        yield f"No source that was used mentions: {'; '.join(unseen)}."
    reports = found.reports.values()
    if unsupported := sum(len(report.unsupported) for report in reports):
        yield f"Summary steps dropped for lack of support in their transcript: {unsupported}."
    if truncated := sum(report.truncated for report in reports):
        yield (
            f"Replies cut off at summarize.reply_tokens: {truncated}."
            " Their whole steps count, but later ones may be missing."
        )
    if failed := sum(report.failed for report in reports):
        yield f"Replies with no step in them: {failed}."
