"""`graph.html`: one file with the guide, the drawing and the evidence. It loads nothing else."""

from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from procedural.export.drawing import draw
from procedural.export.handout import ALL, Handout
from procedural.export.statistics import deviations, time_shares
from procedural.export.text import render
from procedural.graph.evidence import Evidence, cite, link
from procedural.graph.model import Citation, Detail, Edge, Mention, SourceReport, Step, TaskGraph
from procedural.graph.precedence import Precedence
from procedural.graph.timing import spread_in_words

QUOTES_SHOWN, WITNESSES_SHOWN = 100, 20

_STEP_FIELDS = {"id", "label", "optional", "repeats", "options", "wordings", "by_person"}
_EDGE_FIELDS = {"confidence", "agree", "disagree", "necessity", "reason", "by_person"}


def render_page(graph: TaskGraph, *, in_batch: bool = False, editable: bool = False) -> str:
    """An `editable` page sends its corrections to the address that it came from."""
    handout = Handout(graph, ALL)
    data = _Data(graph, handout.evidence)
    found = deviations(graph) if graph.from_log else []
    return render(
        "page.html",
        graph=graph,
        handout=handout,
        drawing=Markup(draw(graph, interactive=True)),
        data=data.whole(handout),
        numbers=data.numbers,
        time_shares=time_shares(graph),
        deviations=found,
        failing=len({case for deviation in found for case in deviation.cases}),
        link=link,
        in_batch=in_batch,
        editable=editable,
    )


class _Data:
    """What the page's script shows. Steps and quotes are named by their numbers."""

    def __init__(self, graph: TaskGraph, evidence: Evidence) -> None:
        self._graph, self._evidence = graph, evidence
        self._precedence = Precedence(graph.steps)
        self.numbers = {step.id: number for number, step in enumerate(graph.steps)}
        self._sources = {source.id: source for source in graph.sources}
        self._quotes: dict[tuple[str, str, str | None, str], int] = {}

    def whole(self, handout: Handout) -> dict[str, Any]:
        return {
            "steps": [self._step(step) for step in self._graph.steps],
            "edges": [self._edge(edge) for edge in self._graph.edges],
            "methods": [
                {
                    "id": one.id,
                    "steps": [self.numbers[id] for id in one.steps],
                    "required": self._numbered(one.required),
                }
                for one in handout.methods
            ],
            "quotes": list(self._quotes),
            "editCount": len(self._graph.edits),
        }

    def _step(self, step: Step) -> dict[str, Any]:
        mentions = self._evidence.clearest(step)
        return step.model_dump(include=_STEP_FIELDS) | {
            "requires": [self._numbered(term) for term in step.requires],
            "after": self._numbered(step.after),
            "rivals": self._numbered(self._precedence.rivals[step.id]),
            "closes": self._numbered(self._precedence.closed_by(step.id)),
            "details": list(map(self._detail, step.details)),
            "quotes": [self._quote(source.id, said) for source, said in mentions[:QUOTES_SHOWN]],
            "mentions": len(mentions),
            "takes": spread_in_words(step.duration) if step.duration else None,
        }

    def _detail(self, detail: Detail) -> tuple[object, ...]:
        """Its kind, its quote, and any quote against it."""
        both = filter(None, [detail, detail.contradicted_by])
        return detail.kind, *(self._quote(said.source, said) for said in both)

    def _edge(self, edge: Edge) -> dict[str, Any]:
        return edge.model_dump(include=_EDGE_FIELDS) | {
            "from": self.numbers[edge.earlier],
            "to": self.numbers[edge.later],
            "wait": spread_in_words(edge.wait) if edge.wait else None,
            "for": self._witnesses(edge.earlier, edge.later),
            "against": self._witnesses(edge.later, edge.earlier),
        }

    def _witnesses(self, earlier: str, later: str) -> list[list[int]]:
        shown = self._evidence.witnesses(earlier, later, WITNESSES_SHOWN)
        return [[self._quote(source.id, said) for said in both] for source, *both in shown]

    def _quote(self, id: str, said: Mention | Detail | Citation) -> int:
        source = self._sources.get(id) or SourceReport(id=id, used=True)
        place = cite(f"{source.title} ({id})" if source.title else id or "A person", said.start)
        begun = [
            c.title for c in source.chapters if said.start is not None and c.start <= said.start
        ]
        shown = said.quote, " · ".join([place, *begun[-1:]]), link(source.url, said.start), id
        return self._quotes.setdefault(shown, len(self._quotes))

    def _numbered(self, ids: Iterable[str]) -> list[int]:
        return sorted(self.numbers[id] for id in ids)
