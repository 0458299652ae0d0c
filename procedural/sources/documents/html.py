"""A page's content as lines, with Markdown's marks for headings, lists and tables."""

from collections.abc import Iterator
from typing import Any

from lxml import etree, html

from procedural.core.errors import InputError, NotASourceError
from procedural.sources import limits

_CONTENT = "//*[@id='main-content'] | //main | //*[@role='main']"  # The first is Confluence's.
_FURNITURE = (
    "//script | //style | //nav | //noscript | //template | //svg | //button | //footer | //head"
    " | //*[@id='footer' or @id='breadcrumbs' or @role='navigation' or @hidden]"
    " | //*[contains(@class, 'toc-macro')]"
)
_OUR_PAGES = "//script[@id='data'][@type='application/json'] | //input[@aria-label='Find a task']"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {"p", "div", "section", "article", "blockquote", "pre", "dt", "dd", "li", "tr", "br"}
_BLOCKS |= {"ol", "ul", "table", *_HEADINGS}
_INDENT = "    "


def page_text(page: str, name: str) -> str:
    limits.check(name, page.count("<"), limits.VALUES, "tags")
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    tree = html.document_fromstring(f"{page}<p>".encode(), parser)  # It needs one element.
    if any(error.type == etree.ErrorTypes.ERR_RESOURCE_LIMIT for error in parser.error_log):
        raise InputError(f"{name}: its tags are nested past the limit of {limits.NESTING} levels.")
    if tree.xpath(_OUR_PAGES):
        raise NotASourceError(f"{name}: a page that procedural wrote.")
    for element in tree.xpath(_FURNITURE):
        element.drop_tree()
    return "\n".join(_lines((tree.xpath(_CONTENT) or [tree])[-1], is_in_list=False))


def _lines(element: Any, *, is_in_list: bool) -> Iterator[str]:
    """A blank line ends each paragraph. Inside a list only the items are set apart."""
    for part in _parts(element):
        if isinstance(part, str):
            yield from [part] if is_in_list else [part, ""]
        elif part.tag in _HEADINGS:
            yield f"{'#' * _HEADINGS[part.tag]} {_words(part)}"
        elif part.tag in ("ol", "ul"):
            yield from _items(part)
        elif part.tag == "pre":
            yield from ["```", *part.text_content().replace("```", "").split("\n"), "```"]
        elif part.tag == "table" and (rows := _rows(part)):
            yield from [*rows, ""]
        else:
            yield from _lines(part, is_in_list=is_in_list)


def _parts(element: Any) -> Iterator[Any]:
    """Its blocks, and the runs of text between them."""
    words = element.text or ""
    for child in element:
        if next(child.iter(*_BLOCKS), None) is None:
            words += child.text_content()
        else:
            yield from filter(None, [" ".join(words.split())])
            yield child
            words = ""
        words += child.tail or ""
    yield from filter(None, [" ".join(words.split())])


def _items(listing: Any) -> Iterator[str]:
    for number, item in enumerate(listing, 1):
        if item.tag != "li":  # Editors put an inner list beside its item.
            yield from (_INDENT + line for line in _items(item))
            continue
        first, *rest = list(_lines(item, is_in_list=True)) or [""]
        yield f"{f'{number}.' if listing.tag == 'ol' else '-'} {first.lstrip('# ')}"
        yield from ["", *(_INDENT + line for line in rest)]


def _rows(table: Any) -> list[str]:
    """None of a table that only lays the page out."""
    rows = [list(map(_words, row.xpath("td | th"))) for row in table.xpath("tr | */tr")]
    if len(rows) < 2 or len(rows[0]) < 2 or table.xpath(".//ol[li[2]] | .//table | .//h1 | .//h2"):
        return []
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return [lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]


def _words(element: Any) -> str:
    return " ".join(p if isinstance(p, str) else _words(p) for p in _parts(element)).strip()
