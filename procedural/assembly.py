"""Putting a task's findings and preconditions together as a `TaskGraph`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import networkx as nx

from procedural.findings import Findings
from procedural.graph.model import Edge, Mention, ModelUse, SourceReport, Step, TaskGraph
from procedural.records import Source
from procedural.runs import Preconditions, count_orders, usual_order

_PAPER_MODELS = {
    "llm": "InstructGPT (Davinci)",
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "ranker": "openai-community/gpt2-xl",
}
_FEW_SOURCES = 5
_ID_WORDS = 8


def assemble(found: Findings, preconditions: Preconditions) -> TaskGraph:
    runs, count = found.runs(), len(found.steps)
    ids = step_ids([step.label for step in found.steps])
    order = _reading_order(usual_order(runs, count), preconditions)
    support = Counter(step for run in runs for step in run)
    before = count_orders(runs, count)
    steps = (
        Step(
            id=ids[step],
            label=found.steps[step].label,
            support=support[step],
            requires=tuple(
                tuple(ids[earlier] for earlier in order if earlier in term)
                for term in preconditions.requires[step]
            ),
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
        task=found.task,
        steps=tuple(steps),
        edges=tuple(edges),
        notes=(*found.notes, *_cautions(found, support)),
        models=_models(found),
        settings=found.settings.method(),
        sources=tuple(_report(source, found, ids) for source in found.sources),
    )


def step_ids(labels: Sequence[str]) -> list[str]:
    """A distinct id for each label, made of its first words."""
    ids: list[str] = []
    for label in labels:
        slug = candidate = "-".join(re.findall(r"[^\W_]+", label.lower())[:_ID_WORDS]) or "step"
        copy = 1
        while candidate in ids:
            copy += 1
            candidate = f"{slug}-{copy}"
        ids.append(candidate)
    return ids


def _reading_order(usual: list[int], preconditions: Preconditions) -> list[int]:
    """The usual order, as far as every step can follow its preconditions."""
    graph = nx.DiGraph(list(preconditions.confidence))
    graph.add_nodes_from(usual)
    return list(nx.lexicographical_topological_sort(graph, key=usual.index))


def _report(source: Source, found: Findings, ids: list[str]) -> SourceReport:
    alignment = found.alignments.get(source.id, {})
    if source.steps:
        mentions = [
            Mention(step=ids[alignment[at]] if at in alignment else None, text=text, quote=text)
            for at, text in enumerate(step.gist for step in source.steps)
        ]
    else:
        mentions = [
            Mention(step=ids[step], **asdict(found.account(source.id).statements[at]))
            for at, step in alignment.items()
        ]
    return SourceReport(
        id=source.id,
        url=source.url,
        used=source.id not in found.left_out,
        reason=found.left_out.get(source.id),
        mentions=tuple(mentions),
        summary=found.reports.get(source.id),
    )


def _models(found: Findings) -> dict[str, ModelUse]:
    names = {"encoder": found.settings.encoder}
    if found.summaries:
        names["llm"] = found.settings.llm
    if found.ranked and found.settings.ranking_model:
        names["ranker"] = found.settings.ranking_model[0]
    papers = _PAPER_MODELS if found.is_paper else names
    return {
        role: ModelUse(name=name, stands_in_for=papers[role] if papers[role] != name else None)
        for role, name in names.items()
    }


def _cautions(found: Findings, support: Counter[int]) -> Iterator[str]:
    used = len(found.used())
    if used == 1:
        yield "One source shows one order, and cannot tell which parts of it are needed."
    elif 1 < used < _FEW_SOURCES:
        yield f"With only {used} sources, an edge may be habit or chance. Add more to be sure."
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
