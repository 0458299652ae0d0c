"""The guide as a schema.org HowTo, in JSON-LD."""

import json
from typing import Any

from procedural.export.handout import Entry, Handout, Route, Said

Item = dict[str, Any]

_SUPPLIES = {"tool": ("tool", "HowToTool"), "material": ("supply", "HowToSupply")}
_IN_SCRIPT = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


def howto(handout: Handout) -> str:
    """It is safe to paste into a `<script>`."""
    routes = handout.routes
    method = f"Method: {routes[0].method.label}." if handout.has_choice and not routes[1:] else ""
    whole = {"@context": "https://schema.org"} | _item(
        "HowTo",
        name=handout.graph.task,
        description=" ".join(filter(None, [handout.draft, method, handout.others])),
        creativeWorkStatus=handout.draft and "Draft",
    )
    for kind, (key, of_type) in _SUPPLIES.items():
        names = dict.fromkeys(s.name for route in routes for s in route.supplies if s.kind == kind)
        whole |= {key: [_item(of_type, name=name) for name in names]} if names else {}
    whole["step"] = list(map(_method, routes)) if routes[1:] else _sections(routes[0])
    return json.dumps(whole, ensure_ascii=False, indent=1).translate(_IN_SCRIPT) + "\n"


def _method(route: Route) -> Item:
    steps = list(map(_step, route.entries))
    return _item("HowToSection", name=f"Method: {route.method.label}", itemListElement=steps)


def _sections(route: Route) -> list[Item]:
    parts: list[Item] = []
    for name, entries in route.sections:
        steps = list(map(_step, entries))
        parts += [_item("HowToSection", name=name, itemListElement=steps)] if name else steps
    return parts


def _step(entry: Entry) -> Item:
    remarks = f" ({', '.join(entry.remarks)})" if entry.remarks else ""
    direction = entry.step.label + remarks
    tips = [_item("HowToTip", text=text) for text in (entry.order, entry.freedom) if text]
    for kind, said, against in entry.notes:
        dispute = f" Another source disagrees: {against.words}" if against else ""
        text = f"{kind.title()}: {said.words}{dispute}"
        tips.append(_item("HowToTip", text=text, citation=_quotation(said)))
    return _item(
        "HowToStep",
        position=entry.number,
        name=entry.step.label,
        text=direction,
        itemListElement=tips and [_item("HowToDirection", text=direction), *tips],
        citation=entry.quote and _quotation(entry.quote),
    )


def _quotation(said: Said) -> Item | None:
    if said.place is None:
        return None
    return _item("Quotation", text=said.words, creditText=said.place, url=said.link)


def _item(of_type: str, **properties: object) -> Item:
    return {"@type": of_type} | {name: value for name, value in properties.items() if value}
