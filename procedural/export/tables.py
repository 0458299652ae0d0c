"""The graph for programs that analyse it: GraphML, and a CSV of mentions."""

import csv
import io
import json

import networkx as nx

from procedural.export.text import one_line
from procedural.graph.evidence import link
from procedural.graph.model import TaskGraph

_STEP_FIELDS = {"label", "support", "optional", "repeats", "requires", "after", "alternatives"}


def graphml(graph: TaskGraph) -> str:
    """GraphML has no lists, so those are JSON."""
    network: nx.DiGraph[str] = nx.DiGraph(task=one_line(graph.task))
    if graph.draft:
        network.graph["draft"] = one_line(" ".join(graph.draft))
    for step in graph.steps:
        fields = step.model_dump(include=_STEP_FIELDS) | {"by_person": step.by_person}
        network.add_node(one_line(step.id), **{key: _flat(value) for key, value in fields.items()})
    unneeded = {(other, step.id) for step in graph.steps for other in step.after}
    for edge in graph.edges:
        network.add_edge(
            one_line(edge.earlier),
            one_line(edge.later),
            **edge.model_dump(include={"confidence", "agree", "disagree"}),
            **({"necessity": edge.necessity} if edge.necessity else {}),
            kind="after" if (edge.earlier, edge.later) in unneeded else "requires",
            by_person=edge.by_person,
        )
    written = io.BytesIO()
    nx.write_graphml_xml(network, written, named_key_ids=False)
    return written.getvalue().decode()


def mentions(graph: TaskGraph) -> str:
    labels: dict[str | None, str] = {step.id: step.label for step in graph.steps}
    writer = csv.writer(written := io.StringIO())
    writer.writerow(["source", "used", "step", "label", "text", "quote", "start", "end", "link"])
    for source in graph.sources:
        for said in source.mentions:
            step = [source.id, str(source.used).lower(), said.step, labels.get(said.step)]
            place = [said.start, said.end, link(source.url, said.start)]
            writer.writerow(map(_cell, [*step, said.text, said.quote, *place]))
    return written.getvalue()


def _flat(value: object) -> object:
    if isinstance(value, tuple):
        value = json.dumps(value, ensure_ascii=False)
    return one_line(value) if isinstance(value, str) else value


def _cell(value: object) -> object:
    """A spreadsheet would run a cell that starts as a formula does."""
    if not isinstance(value, str):
        return value
    is_formula = value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if is_formula else value
