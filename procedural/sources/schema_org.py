"""schema.org HowTo and Recipe data, as JSON-LD or microdata, alone or in a saved page."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from procedural.core.errors import InputError

Item = dict[str, Any]

_LINE_TAG = re.compile(r"<(?:br|/p|/li)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[^a-z\d(])|\n")
_MERE_NUMBER = re.compile(r"(?:step)?[\s\d.:]*", re.IGNORECASE)


def parse_page(page: str, name: str) -> dict[str, Any]:
    """The page as an article record."""
    if article := find_article(page, name):
        return article
    raise InputError(
        f"{name}: no schema.org HowTo or Recipe with steps in this page."
        " Save the whole page, or give the steps as JSON Lines."
    )


def find_article(text: str, name: str, *, is_json: bool = False) -> dict[str, Any] | None:
    """A HowTo is preferred, since a Recipe beside it repeats it."""
    try:
        items = list(_nested(from_json(text) if is_json else _embedded(text)))
        for kind in ("HowTo", "Recipe"):
            for item in items:
                if _is_a(item, kind) and (sections := _sections(item)):
                    title = _text(item.get("name") or item.get("headline"))
                    return {"title": title, "sections": sections}
    except RecursionError as error:
        raise InputError(f"{name}: its schema.org data is nested too deeply.") from error
    return None


def _embedded(page: str) -> list[Any]:
    from extruct import JsonLdExtractor, MicrodataExtractor  # They are slow to import.
    from extruct.utils import parse_html

    tree = parse_html(f"{page}<p>".encode(), "utf-8")  # lxml refuses a page with no element.
    found = [_unwrapped(MicrodataExtractor().extract_items(tree, base_url=""))]
    for script in tree.iter("script"):
        with suppress(ValueError):  # An advertisement's broken data should not cost the page.
            found.append(JsonLdExtractor().extract_items(script))
    return found


def _unwrapped(microdata: Any) -> Any:
    """Microdata in the shape of JSON-LD."""
    if isinstance(microdata, list):
        return list(map(_unwrapped, microdata))
    if isinstance(microdata, dict):
        properties = microdata.get("properties", {})
        return {"@type": microdata.get("type")} | {k: _unwrapped(v) for k, v in properties.items()}
    return microdata


def _nested(value: Any) -> Iterator[Item]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _nested(inner)


def _sections(item: Item) -> list[Item]:
    sections: list[Item] = []
    loose: Item | None = None  # The section of the steps that are in none.
    for part in _many(item.get("step") or item.get("steps") or item.get("recipeInstructions")):
        if _is_a(part, "HowToSection"):
            sections.append({"name": _text(part.get("name")) or None, "steps": list(_steps(part))})
            loose = None
        else:
            if loose is None:
                sections.append(loose := {"steps": []})
            loose["steps"] += _steps(part)
    return [section for section in sections if section["steps"]]


def _steps(part: Any) -> Iterator[Item]:
    if isinstance(part, list):
        for inner in part:
            yield from _steps(inner)
    elif not isinstance(part, dict):
        yield from (_step("", line) for line in _text(part).split("\n") if line)
    elif _is_a(part, "HowToSection") or _is_a(part, "ItemList"):
        yield from _steps(part.get("itemListElement") or part.get("step"))
    else:
        text = _text(part.get("text") or part.get("itemListElement") or part.get("item"))
        if (step := _step(_text(part.get("name")), text))["gist"]:
            yield step


def _step(name: str, text: str) -> Item:
    """Without a name of its own, a step's gist is its first sentence."""
    if text and (_MERE_NUMBER.fullmatch(name) or text.startswith(name.rstrip(".… "))):
        name, text = (*_SENTENCE_END.split(text, maxsplit=1), "")[:2]
    return {"gist": name, "explanation": text.replace("\n", " ")}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return _text(value.get("text") or value.get("@value") or value.get("name"))
    plain = html.unescape(_TAG.sub("", _LINE_TAG.sub("\n", str(value or ""))))
    return "\n".join(" ".join(line.split()) for line in plain.splitlines() if line.strip())


def _is_a(item: Any, kind: str) -> bool:
    types = _many(item.get("@type")) if isinstance(item, dict) else []
    return any(re.split(r"[/:]", str(given))[-1] == kind for given in types)


def _many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
