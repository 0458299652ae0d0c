"""The report on a step model: one page, with Figures 2 to 4 of Zhou et al. 2019 as pictures."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from procedural.core.progress import printable

# Labels stay text, a "$" in one is no formula, and equal figures give equal files.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "procedural",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LABEL_CHARACTERS = 36


def render_report(report: Mapping[str, Any]) -> dict[str, bytes]:
    """The page and its pictures, by file name."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # The browser has fonts.
        files = {f"{k}.svg": _svg(draw(report[k])) for k, draw in _DRAWERS.items() if report[k]}
    templates = Environment(loader=PackageLoader("procedural.export", "assets"), autoescape=True)
    return files | {"report.html": templates.get_template("report.html").render(report).encode()}


def _curves(points: Sequence[Mapping[str, Any]]) -> Figure:
    figure = Figure(figsize=(8, 5), layout="constrained")
    panels = {
        "relevance_loss": "Relevance: loss",
        "relevance": "Relevance: accuracy",
        "order_loss": "Order: loss",
        "order": "Order: accuracy",
    }
    updates = [point["update"] for point in points]
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        for split in ("train", "validation"):
            axes.plot(updates, [point[split][name] for point in points], marker=".", label=split)
        axes.set(title=title, xlabel="updates")
    figure.axes[0].legend()
    return figure


def _ambiguity(curve: Sequence[Mapping[str, float]]) -> Figure:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes, shares = figure.subplots(), [point["ambiguous"] for point in curve]
    for name, label in {"error": "of all pairs", "error_if_decided": "of decided pairs"}.items():
        axes.plot(shares, [point[name] for point in curve], marker=".", label=label)
    axes.plot([0, 1], [curve[0]["error"], 0], "r--", label="of all pairs, if left out at random")
    axes.set(xlabel="share of pairs left undecided", ylabel="share reversed", ylim=(0, None))
    axes.legend()
    return figure


def _tasks(places: Mapping[str, tuple[float, float]]) -> Figure:
    figure = Figure(figsize=(11, 9), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*places.values(), strict=True), "o", markersize=4)
    for task, place in places.items():
        label = task if len(task) <= _LABEL_CHARACTERS else f"{task[: _LABEL_CHARACTERS - 1]}…"
        axes.annotate(printable(label), place, (4, 2), textcoords="offset points", fontsize=8)
    axes.set_axis_off()
    return figure


_DRAWERS: dict[str, Callable[[Any], Figure]] = {
    "curves": _curves,
    "ambiguity": _ambiguity,
    "tasks": _tasks,
}


def _svg(figure: Figure) -> bytes:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()
