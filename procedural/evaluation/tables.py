"""Figures as text."""

from collections.abc import Mapping, Sequence

from procedural.core.progress import printable
from procedural.evaluation.structure import Figures


def percentages(figures: Figures) -> dict[str, float]:
    return {name: round(100 * share, 1) for name, share in figures.items()}


def markdown_table(rows: Sequence[Mapping[str, object]]) -> str:
    """A column for each key of any row, padded so that it also reads in a terminal."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[printable(str(row.get(c, ""))).replace("|", r"\|") for c in columns] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(columns, *cells, strict=True)]
    lines = [columns, ["-" * width for width in widths], *cells]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
