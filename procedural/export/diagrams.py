"""The graph in the languages of Mermaid and Graphviz."""

import re

from procedural.export.text import one_line, title
from procedural.export.wiring import Link, wire
from procedural.graph.model import TaskGraph

# Even in quotes, Mermaid reads HTML, Markdown, icons, formulas and the word "direction".
_MERMAID_MARKUP = re.compile(r"[!\"#$%&*+:;<=>@\[\\\]^_`{|}~]|^[ -]|(?<=\d)[.)] ?|(?<=direction)\s")


def mermaid(graph: TaskGraph) -> str:
    """Nodes are numbered, since an id such as `end` is a keyword."""
    nodes, links = wire(graph)
    lines = [
        f"n{at}(({node.gate}))" if node.gate else f'n{at}["{_for_mermaid(node.step.label)}"]'
        for at, node in enumerate(nodes)
    ]
    for link in links:
        arrow, words = "==>" if link.is_return else "-->" if link.needed else "-.->", _remark(link)
        arrow += f'|"{words}"|' if words else ""
        lines.append(f"n{link.tail} {arrow} n{link.head}")
    if optional := [f"n{at}" for at, step in enumerate(graph.steps) if step.optional]:
        lines += ["classDef optional stroke-dasharray: 6 4", f"class {','.join(optional)} optional"]
    if graph.draft:
        lines.append(f'draft>"This is a draft. {_for_mermaid(" ".join(graph.draft))}"]')
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)


def dot(graph: TaskGraph) -> str:
    nodes, links = wire(graph)
    names = [
        _for_dot(f"{node.step.id}/{node.gate}{at}" if node.gate else node.step.id)
        for at, node in enumerate(nodes)
    ]
    lines = [f"label={_for_dot(title(graph))}", "labelloc=t", "node [shape=box, style=rounded]"]
    if graph.draft:
        lines.append(f"comment={_for_dot(' '.join(graph.draft))}")
    for name, (step, gate) in zip(names, nodes, strict=True):
        look = ", shape=oval" if gate else ', style="rounded,dashed"' if step.optional else ""
        lines.append(f"{name} [label={_for_dot(gate or step.label)}{look}]")
    for link in links:
        attributes = [
            f"confidence={link.edge.confidence:.3f}" if link.edge else None,
            _remark(link) and f"label={_for_dot(_remark(link))}",
            None if link.needed else "style=dotted",
            "style=dashed, constraint=false" if link.is_return else None,
        ]
        listed = ", ".join(filter(None, attributes))
        lines.append(f"{names[link.tail]} -> {names[link.head]} [{listed}]")
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _remark(link: Link) -> str:
    words = ["again"] if link.is_return else [] if link.needed else ["if done"]
    if link.edge and link.is_doubtful:
        words.append(f"{link.edge.confidence:.0%}")
    return ", ".join(words)


def _for_mermaid(text: str) -> str:
    def entities(markup: re.Match[str]) -> str:
        return "".join(f"#{ord(character)};" for character in markup[0])

    return _MERMAID_MARKUP.sub(entities, one_line(text) or " ")


def _for_dot(text: str) -> str:
    """Graphviz expands backslashes and HTML's entities in a label."""
    escaped = one_line(text).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"&(?=#?\w+;)", "&amp;", escaped) + '"'
