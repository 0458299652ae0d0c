"""The steps of an event log, which are its activities by their exact names. No model is needed."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from procedural.core.text import normal_form
from procedural.graph.tolerance import too_rare
from procedural.pipeline.result import Found
from procedural.stages.passages import KeyStep, Occurrence, Passage
from procedural.stages.screen.selection import Selection
from procedural.stages.tagging import Tagging, Tags

_RARE_SHOWN = 20
_MOST_RARE = 0.5  # Of the events. With more, people have typed their own words.


def activities_as_steps(selection: Selection, labels: Sequence[str], adds: bool) -> Found | None:
    """None unless all sources are logged cases, whose names recur and include any `labels`."""
    if not all(source.logged and source.steps for source in selection.used):
        return None
    cases = {s.id: tuple(line.gist for line in s.steps or ()) for s in selection.used}
    variants = Counter(cases.values())
    names, having, events = _activities(variants), Counter[str](), Counter[str]()
    for run, copies in variants.items():
        having.update(dict.fromkeys((names[spelling] for spelling in run), copies))
        for spelling in run:
            events[names[spelling]] += copies
    forms = {normal_form(name): name for name in having}
    given = {names.get(label) or forms.get(normal_form(label), ""): label for label in labels}
    common = {name for name, count in having.items() if count > too_rare(len(cases))}
    if "" in given or sum(events[name] for name in common) < _MOST_RARE * events.total():
        return None

    chosen = sorted(given.keys() | (common if adds or not given else set()))
    steps = [KeyStep((given.get(name, name),), given=name in given) for name in chosen]
    numbers = {name: number for number, name in enumerate(chosen)}

    def tagged(run: Sequence[str]) -> Tags:
        meant = ((at, numbers.get(names[name]), name) for at, name in enumerate(run))
        return Tags([Occurrence(at, s, Passage(n, n)) for at, s, n in meant if s is not None])

    tags = {run: tagged(run) for run in variants}
    tagging = Tagging(steps, {id: tags[run] for id, run in cases.items()})
    others = sorted((-having[name], name) for name in having.keys() - numbers.keys())
    return Found(selection, tagging, notes=_notes(others, len(cases)), from_log=True)


def _activities(variants: Counter[tuple[str, ...]]) -> dict[str, str]:
    """The name for each spelling. Letter case sets two apart only if many cases have both."""
    cases: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for run in variants:
        for spelling in run:
            cases[spelling].add(run)

    def size(runs: set[tuple[str, ...]]) -> int:
        return sum(variants[run] for run in runs)

    names, commonest = {}, dict[str, str]()
    for spelling in sorted(cases, key=lambda spelling: (-size(cases[spelling]), spelling)):
        usual = commonest.setdefault(normal_form(spelling), spelling)
        shared = size(cases[usual] & cases[spelling])
        is_own = shared > max(too_rare(variants.total()), size(cases[spelling]) / 2)
        names[spelling] = spelling if is_own else usual
    return names


def _notes(others: Sequence[tuple[int, str]], cases: int) -> list[str]:
    if not others:
        return []
    listed = "; ".join(f"{name} ({-count} of {cases})" for count, name in others[:_RARE_SHOWN])
    more = f"; and {len(others) - _RARE_SHOWN} more" if others[_RARE_SHOWN:] else ""
    return [
        f"These activities are not steps, and fail a strict check: {listed}{more}. If one belongs,"
        " add it with `procedural edit`, and mark it optional."
    ]
