"""Text that was set in pages, without their numbers, heads and feet."""

import re
from collections import Counter

_NUMBER = r"(?:page|seite|página|pagina) \d{1,4}(?: ?(?:of|von|de|sur|/) ?\d{1,4})?"
_BREAK = re.compile(rf"(?:^|^[^\n\f]{{1,80}}?(?:  | [|–-] |\t))[ \t]*{_NUMBER}[ \t]*$", re.I | re.M)
_BARE_NUMBER = re.compile(r"[-–\s]*\d{1,4}(?: ?/ ?\d{1,4})?[-–\s]*")
_NUMBERED_LINE = re.compile(r"\s*(?:\d+[.)]|[-*•]|step \d)", re.IGNORECASE)
_EDGE = 3  # Lines at the top and the bottom of a page.


def without_page_furniture(text: str) -> str:
    pages = [page.strip("\n").split("\n") for page in _pages(text) if page.strip()]
    if len(pages) < 2:
        return "\n".join(line for page in pages for line in page)
    edges = [_edges(page) for page in pages]
    seen = Counter(
        form
        for page, own in zip(pages, edges, strict=True)
        for form in {_form(page[at]) for at in own}
    )
    kept = []
    for number, (page, own) in enumerate(zip(pages, edges, strict=True)):
        running = {at for at in own if seen[_form(page[at])] > max(1, len(pages) / 2)}
        running |= {at for at in (own[:1] + own[-1:]) if _BARE_NUMBER.fullmatch(page[at])}
        if number == 0:
            running.discard(0)  # There it is the title.
        kept.append(
            "\n".join(line for at, line in enumerate(page) if at not in running).strip("\n")
        )
    return "\n".join(kept)


def _pages(text: str) -> list[str]:
    """A step that refers to a page ends no page."""
    lined = text.replace("\f", "\n\f\n")
    return _BREAK.sub(lambda m: m[0] if _NUMBERED_LINE.match(m[0]) else "\f", lined).split("\f")


def _edges(page: list[str]) -> list[int]:
    filled = [at for at, line in enumerate(page) if line.strip()]
    near = sorted({*filled[:_EDGE], *filled[-_EDGE:]})
    return [at for at in near if not _NUMBERED_LINE.match(page[at])]


def _form(line: str) -> str:
    return " ".join(re.sub(r"\d+\W*$", "", line).split())
