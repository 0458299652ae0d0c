"""The key steps so far, and what each source says of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from procedural.core.runs import Run
from procedural.stages.passages import KeyStep, Occurrence, Passage

RemarkKind = Literal["warning", "amount", "time", "optional", "repeat"]
SupplyKind = Literal["tool", "material"]


class Remark(NamedTuple):
    """`said.text` has the words that make it one, and `said.quote` their whole lines."""

    step: int
    kind: RemarkKind
    said: Passage


class Supply(NamedTuple):
    kind: SupplyKind
    name: str
    said: Passage


class Action(NamedTuple):
    """Something that a source does and no step covers. `said.text` names it."""

    at: int
    said: Passage


@dataclass(frozen=True)
class Tags:
    """What one source says. Its occurrences are in its own order."""

    occurrences: Sequence[Occurrence] = ()
    remarks: Sequence[Remark] = ()
    supplies: Sequence[Supply] = ()
    uncovered: Sequence[Action] = ()
    read: bool = False  # By the language model, and not only searched.

    @cached_property
    def firsts(self) -> list[Occurrence]:
        first: dict[int, Occurrence] = {}
        for one in self.occurrences:
            first.setdefault(one.step, one)
        return list(first.values())

    @cached_property
    def run(self) -> Run:
        return tuple(one.step for one in self.firsts)

    def renumbered(self, numbers: Mapping[int, int]) -> "Tags":
        """A step without a number goes, and its warnings pass to the nearest step that stays."""
        kept = [one for one in self.occurrences if one.step in numbers]
        places = {one.step: one.at for one in self.firsts}
        remarks = []
        for remark in self.remarks:
            if remark.step in numbers:
                remarks.append(remark._replace(step=numbers[remark.step]))
            elif remark.kind == "warning" and kept and remark.step in places:
                nearest = min(kept, key=lambda one: abs(one.at - places[remark.step]))
                remarks.append(remark._replace(step=numbers[nearest.step]))
        moved = dict.fromkeys(one._replace(step=numbers[one.step]) for one in kept)
        return replace(self, occurrences=list(moved), remarks=remarks)


@dataclass(frozen=True)
class Tagging:
    steps: Sequence[KeyStep]
    tags: Mapping[str, Tags] = field(default_factory=dict)  # By source.

    @property
    def labels(self) -> list[str]:
        return [step.label for step in self.steps]

    @property
    def is_searched(self) -> bool:
        """Whether the language model read none of the sources."""
        return not any(tags.read for tags in self.tags.values())

    def runs(self, ids: Iterable[str] | None = None) -> list[Run]:
        return [self.tags[id].run for id in (self.tags if ids is None else ids)]

    def support(self, ids: Iterable[str] | None = None) -> Counter[int]:
        return Counter(step for run in self.runs(ids) for step in run)

    def orders(self) -> NDArray[np.int64]:
        """`[a, b]` counts the sources that tell a before b. One line with both tells no order."""
        before = np.zeros((len(self.steps), len(self.steps)), dtype=np.int64)
        shared = {id(tags): tags for tags in self.tags.values()}  # Cases of a log that are alike.
        for key, copies in Counter(map(id, self.tags.values())).items():
            tags = shared[key]
            lines: dict[object, int] = {}
            said = [(one.passage.quote, one.passage.start) for one in tags.firsts]
            line = np.array([lines.setdefault(each, len(lines)) for each in said])
            before[np.ix_(tags.run, tags.run)] += copies * np.triu(line[:, None] != line, 1)
        return before

    def overlaps(self) -> dict[tuple[int, int], float]:
        """For steps that share a line in several sources, the share of the rarer one's that do."""
        shared, support = Counter[tuple[int, int]](), self.support()
        for tags in self.tags.values():
            by_line = defaultdict(list)
            for one in tags.firsts:
                by_line[one.at].append(one.step)
            shared.update((a, b) for own in by_line.values() for a in own for b in own if a < b)
        return {
            (a, b): count / min(support[a], support[b])
            for (a, b), count in sorted(shared.items())
            if count > 1
        }

    def of(self, ids: Iterable[str]) -> "Tagging":
        return replace(self, tags={id: self.tags[id] for id in ids})

    def regrouped(self, groups: Sequence[Sequence[int]]) -> "Tagging":
        """A step for each group, labelled as its first member. The steps in no group go."""
        numbers = {member: number for number, group in enumerate(groups) for member in group}
        steps = [KeyStep.merged([self.steps[member] for member in group]) for group in groups]
        return Tagging(steps, {id: tags.renumbered(numbers) for id, tags in self.tags.items()})

    def keeping(self, steps: Iterable[int]) -> "Tagging":
        return self.regrouped([[step] for step in sorted(steps)])
