"""The two files of a graph."""

from procedural.core import storage
from procedural.export.index import INDEX
from procedural.export.page import render_page
from procedural.graph.model import TaskGraph


def page_of(location: str) -> str:
    return location.removesuffix(".json") + ".html"


def graph_files(graph: TaskGraph, location: str) -> dict[str, bytes]:
    """The page and the graph, by their places. In a batch's folder, the page links to its index."""
    above = storage.parent(storage.parent(storage.absolute(location)))
    in_batch = above.count("/") > storage.is_url(location) and all(
        storage.exists(storage.join(above, name)) for name in (INDEX, "manifest.json")
    )
    page = render_page(graph, in_batch=in_batch)
    return {page_of(location): page.encode(), location: graph.to_bytes()}
