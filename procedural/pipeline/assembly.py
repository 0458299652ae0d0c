"""Putting what a method found together as a `TaskGraph`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import stems
from procedural.core.records import Source
from procedural.core.runs import reading_order
from procedural.graph.ids import new_id
from procedural.graph.model import (
    Citation,
    Detail,
    Edge,
    Loop,
    Mention,
    Method,
    SourceReport,
    Step,
    Supply,
    TaskGraph,
)
from procedural.graph.timing import with_times
from procedural.pipeline.ids import step_ids
from procedural.pipeline.result import Result, models_used
from procedural.pipeline.trust import cautions, reasons_for_draft
from procedural.stages.cluster.pruning import sources_needed
from procedural.stages.passages import Passage

MAX_DETAILS = 10  # Of each kind, for one step.
MAX_SUPPLIES, _SUPPLY_QUOTES = 30, 3


def assemble(found: Result, outputs: ModelOutputs, previous: TaskGraph | None = None) -> TaskGraph:
    ids = step_ids(found.tagging, previous)
    order = reading_order(found.used.runs(), found.preconditions)
    methods = _methods(found, ids)
    followed = {
        source: method.id
        for method, own in zip(methods, found.methods, strict=False)
        for source in own.sources
    }
    draft = tuple(reasons_for_draft(found))
    graph = TaskGraph(
        task=found.selection.task,
        steps=tuple(_steps(found, ids, order)),
        edges=tuple(_edges(found, ids, order)),
        methods=methods,
        loops=tuple(_loops(found, ids, order)),
        from_log=found.from_log,
        supplies=tuple(_supplies(found)),
        draft=draft,
        notes=(*found.notes, *draft, *cautions(found)),
        models=models_used(outputs, found.published),
        settings=outputs.models.settings.method(),
        sources=tuple(_report(s, found, ids, followed.get(s.id)) for s in found.selection.sources),
    )
    return with_times(graph)


def _steps(found: Result, ids: Sequence[str], order: Sequence[int]) -> Iterator[Step]:
    preconditions, support = found.preconditions, found.used.support()

    def named(steps: Collection[int]) -> tuple[str, ...]:
        return tuple(ids[step] for step in order if step in steps)

    for step in order:
        own = found.tagging.steps[step]
        yield Step(
            id=ids[step],
            label=own.label,
            support=support[step],
            optional=step in preconditions.optional,
            requires=tuple(map(named, preconditions.requires[step])),
            after=named(preconditions.after.get(step, ())),
            alternatives=named(preconditions.alternatives.get(step, ())),
            repeats=step in found.repeated,
            details=tuple(_details(found, step)),
            options=own.options,
            section=found.sections.get(step),
        )


def _edges(found: Result, ids: Sequence[str], order: Sequence[int]) -> Iterator[Edge]:
    before, confidence = found.used.orders(), found.preconditions.confidence
    for a, b in ((a, b) for b in order for a in order if (a, b) in confidence):
        necessity, reason = found.verdicts.get((a, b), (None, None))
        yield Edge(
            earlier=ids[a],
            later=ids[b],
            confidence=round(confidence[a, b], 3),
            agree=int(before[a, b]),
            disagree=int(before[b, a]),
            necessity=necessity,
            reason=reason,
        )


def _methods(found: Result, ids: Sequence[str]) -> tuple[Method, ...]:
    """Each lists its steps in the order of its own sources."""
    methods: list[Method] = []
    for method in found.methods:
        order = reading_order(found.used.runs(method.sources), found.preconditions)
        id = new_id(method.label, {other.id for other in methods})
        steps = tuple(ids[step] for step in order if step in method.steps)
        required = tuple(ids[step] for step in order if step in method.required)
        methods.append(Method(id=id, label=method.label, steps=steps, required=required))
    return tuple(methods)


def _loops(found: Result, ids: Sequence[str], order: Sequence[int]) -> Iterator[Loop]:
    for loop, support in found.loops.items():
        yield Loop(
            steps=tuple(ids[step] for step in order if step in loop.steps),
            returns=tuple(sorted((ids[a], ids[b]) for a, b in loop.returns)),
            rework=tuple(ids[step] for step in order if step in loop.rework),
            support=support,
        )


def _details(found: Result, step: int) -> Iterator[Detail]:
    """One quote for each distinct remark. Disputed ones come first, and then the commonest."""
    disputed = {
        (ours.source, ours.remark): Citation(**_cited(theirs.source, theirs.remark.said))
        for pair in found.contradictions
        for ours, theirs in (pair, pair[::-1])
    }
    own = [(id, r) for id, tags in found.used.tags.items() for r in tags.remarks if r.step == step]
    for kind in ("warning", "amount", "time"):
        alike = defaultdict(list)
        for id, remark in sorted(own, key=lambda one: one not in disputed):
            if remark.kind == kind:
                alike[tuple(stems(remark.said.text))].append((id, remark))
        quoted: dict[str, Detail] = {}
        for (id, remark), *_ in sorted(
            alike.values(), key=lambda g: (g[0] not in disputed, -len(g))
        ):
            against = disputed.get((id, remark))
            detail = Detail(kind=kind, contradicted_by=against, **_cited(id, remark.said))
            quoted.setdefault(detail.quote, detail)
        yield from list(quoted.values())[:MAX_DETAILS]


def _supplies(found: Result) -> Iterator[Supply]:
    """Those that several sources name, the commonest first."""
    alike: dict[tuple[str, ...], dict[str, Any]] = defaultdict(dict)
    for id, tags in found.used.tags.items():
        for supply in tags.supplies:
            alike[tuple(stems(supply.name))].setdefault(id, supply)
    common = [own for own in alike.values() if len(own) >= sources_needed(len(found.used.tags))]
    for own in sorted(common, key=len, reverse=True)[:MAX_SUPPLIES]:
        [((kind, name), _)] = Counter((one.kind, one.name) for one in own.values()).most_common(1)
        quotes = tuple(Citation(**_cited(id, one.said)) for id, one in own.items())
        yield Supply(kind=kind, name=name, support=len(own), quotes=quotes[:_SUPPLY_QUOTES])


def _cited(source: str, said: Passage) -> dict[str, Any]:
    return {"quote": said.quote, "source": source, "start": said.start, "end": said.end}


def _mentions(source: Source, found: Result, ids: Sequence[str]) -> Iterator[Mention]:
    own = found.tagging.tags[source.id].occurrences if source.id in found.tagging.tags else ()
    if source.steps:
        matched = {one.at: ids[one.step] for one in own}
        began, times = _began(source), source.times or ()
        for at, line in enumerate(source.steps):
            start, end = (None, None) if began is None else (_since(began, t) for t in times[at])
            yield Mention(
                step=matched.get(at), text=line.gist, quote=line.gist, start=start, end=end
            )
        return
    for _, step, said in own:
        yield Mention(
            step=ids[step], text=said.text, quote=said.quote, start=said.start, end=said.end
        )


def _began(source: Source) -> float | None:
    times = source.times or ()
    return (
        min(start for start, _ in times)
        if times and len(times) == len(source.steps or ())
        else None
    )


def _since(began: float, instant: float | None) -> float | None:
    return None if instant is None else round(instant - began, 3)


def _report(source: Source, found: Result, ids: Sequence[str], method: str | None) -> SourceReport:
    tags, began = found.tagging.tags.get(source.id), _began(source)
    return SourceReport(
        id=source.id,
        title=source.title,
        url=source.url,
        chapters=source.chapters or (),
        used=source.id not in found.selection.left_out,
        reason=found.selection.left_out.get(source.id),
        method=method,
        read=bool(tags and tags.read),
        began=None if began is None else datetime.fromtimestamp(began, UTC).isoformat(),
        mentions=tuple(_mentions(source, found, ids)),
        summary=found.reports.get(source.id),
    )
