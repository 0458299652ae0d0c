"""One way to do the task, as a Markdown checklist."""

import re
from collections.abc import Mapping
from itertools import groupby
from urllib.parse import quote

from procedural.export.text import one_line
from procedural.graph.evidence import cite, link
from procedural.graph.model import Citation, Detail, Step, TaskGraph
from procedural.graph.plans import remainder
from procedural.graph.precedence import Precedence


def markdown(graph: TaskGraph) -> str:
    precedence = Precedence(graph.steps)
    chosen = remainder(precedence, set(), optional=True)
    urls = {source.id: source.url for source in graph.sources}
    lines = [f"# {_escaped(graph.task)}"]
    if graph.draft:
        lines += ["", f"> **This is a draft.** {_escaped(' '.join(graph.draft))}"]
    if graph.supplies:
        lines += ["", f"Tools and materials: {_escaped(', '.join(s.name for s in graph.supplies))}"]
    for section, steps in groupby(precedence.in_order(chosen), lambda step: step.section):
        lines += ["", f"## {_escaped(section)}", ""] if section else [""]
        for step in steps:
            lines.append(f"- [ ] {_escaped(step.label)}{_remarks(step)}")
            lines += [f"  - {_detail(detail, urls)}" for detail in step.details]
    if others := precedence.in_order(precedence.steps.keys() - chosen):
        listed = "; ".join(_escaped(step.label) for step in others)
        lines += ["", f"This is one method. The steps of others are left out: {listed}"]
    return "\n".join(lines) + "\n"


def _remarks(step: Step) -> str:
    said = {
        _escaped(" or ".join(step.options)): bool(step.options),
        "optional": step.optional,
        "repeat as needed": step.repeats,
        "added by a person": "added" in step.by_person,
    }
    listed = ", ".join(remark for remark, holds in said.items() if holds)
    return f" *({listed})*" if listed else ""


def _detail(detail: Detail, urls: Mapping[str, str | None]) -> str:
    said = f"**{detail.kind.title()}:** {_quoted(detail, urls)}"
    against = detail.contradicted_by
    return f"{said}. **Another source disagrees:** {_quoted(against, urls)}" if against else said


def _quoted(said: Detail | Citation, urls: Mapping[str, str | None]) -> str:
    place = _escaped(cite(said.source, said.start))
    if address := link(urls.get(said.source), said.start):
        place = f"[{place}]({quote(address, safe=':/?&=#%@+,;~')})"
    return f"“{_escaped(said.quote)}” ({place})"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~$]", r"\\\g<0>", one_line(text))
