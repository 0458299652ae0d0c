"""How far a graph can be trusted: why it is a draft, and what else its reader should know."""

from collections.abc import Iterator
from statistics import median

from procedural.pipeline.result import Result

_FEW_SOURCES = 5
_LEAST_SHARED, _LEAST_SUPPORT = 0.25, 4
_MOST_REVERSED = 0.25


def reasons_for_draft(found: Result) -> Iterator[str]:
    """Each says what would help."""
    used, support = len(found.selection.used), found.used.support()
    groups = [method.sources for method in found.methods] or [list(found.used.tags)]
    shares = [max(found.used.support(ids)[step] / len(ids) for ids in groups) for step in support]
    if used == 1:
        yield "One source shows one order, and cannot tell which parts of it are needed. Add more."
    elif used < _FEW_SOURCES:
        yield f"With only {used} sources, an edge may be habit or chance. Add more to be sure."
    elif median(shares) < _LEAST_SHARED or median(support.values()) < _LEAST_SUPPORT:
        yield (
            f"Few sources agree: a typical step has quotes from only {median(support.values()):g}"
            f" of {used}. Add sources that show the whole task, or give a narrower --task."
        )
    before = found.used.orders()
    pairs = [(a, b) for a in support for b in support if a < b and before[a, b] + before[b, a] > 2]
    if (
        pairs
        and median(min(before[p], before[p[::-1]]) / (before[p] + before[p[::-1]]) for p in pairs)
        > _MOST_REVERSED
    ):
        yield (
            "The sources disagree on the order of most steps. They may show different methods:"
            " build a graph from each kind, or add the orders that matter with `procedural edit`."
        )
    yield from found.doubts


def cautions(found: Result) -> Iterator[str]:
    used, sources, support = found.selection.used, found.selection.sources, found.used.support()
    if len(used) < len(sources) / 2:
        yield f"Only {len(used)} of {len(sources)} sources could be used."
    if unseen := [label for at, label in enumerate(found.tagging.labels) if not support[at]]:
        yield f"No source that was used mentions: {'; '.join(unseen)}."
    if count := len(found.contradictions):
        steps = dict.fromkeys(found.tagging.labels[a.remark.step] for a, _ in found.contradictions)
        yield f"Warnings that contradict each other: {count}, at {'; '.join(steps)}."
    reports = found.reports.values()
    if unsupported := sum(len(report.unsupported) for report in reports):
        yield f"Summary steps dropped for lack of support in their transcript: {unsupported}."
    if truncated := sum(report.truncated for report in reports):
        yield (
            f"Replies cut off at summarize.reply_tokens: {truncated}."
            " Their whole steps count, but later ones may be missing."
        )
    if failed := sum(report.failed for report in reports):
        yield f"Replies with no step in them: {failed}."
