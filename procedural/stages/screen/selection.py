"""Which sources take part, and which transcripts are worth a model call."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from procedural.core.english import words
from procedural.core.errors import InputError
from procedural.core.hashing import digest
from procedural.core.records import Source
from procedural.core.text import normal_form

EXCLUDED = "a person excluded it"

_SOUND = re.compile(r"\[[^\]]{0,40}\]|♪")
_FEW_WORDS = 30
_SLOWEST_SPEECH = 10 / 60  # Words a second.


@dataclass(frozen=True)
class Selection:
    """One task's sources, and the reason for each that does not take part."""

    task: str
    sources: tuple[Source, ...]  # Sorted by id, so that the order of the input does not matter.
    left_out: Mapping[str, str]
    restored: frozenset[str]  # By a person, so no judgement of ours leaves them out.

    @property
    def used(self) -> list[Source]:
        return [source for source in self.sources if source.id not in self.left_out]

    @property
    def transcripts(self) -> list[Source]:
        return [source for source in self.used if not source.steps]

    @property
    def lists(self) -> list[Source]:
        return [source for source in self.used if source.steps]

    def without(self, ids: Iterable[str], reason: str, *, even_restored: bool = False) -> Self:
        gone = set(ids) if even_restored else set(ids) - self.restored
        return replace(self, left_out={**dict.fromkeys(gone, reason), **self.left_out})


def select(sources: Iterable[Source], task: str | None, wanted: Mapping[str, bool]) -> Selection:
    """`wanted` has a person's word on whether to use some of the sources."""
    ordered = tuple(sorted(sources, key=lambda source: source.id))
    name = name_task(ordered, task)
    restored = frozenset(id for id, use in wanted.items() if use)
    return Selection(name, ordered, leave_out(ordered, name, wanted), restored)


def name_task(sources: Sequence[Source], task: str | None) -> str:
    if task and task.strip():
        return task.strip()
    named = sorted(source.task.strip() for source in sources if source.task and source.task.strip())
    distinct = list({normal_form(name): name for name in named}.values())
    if not distinct:
        raise InputError('The sources do not name their task. Give it, as in --task "fix a tap".')
    if len(distinct) > 1:
        raise InputError(
            f"The sources are of {len(distinct)} tasks, such as {distinct[0]!r} and"
            f" {distinct[1]!r}. Choose one with --task."
        )
    return distinct[0]


def leave_out(sources: Sequence[Source], task: str, wanted: Mapping[str, bool]) -> dict[str, str]:
    """The reason for each source that cannot take part, or that a person does not want.

    Raises:
        InputError: two sources share an id, or none is left.
    """
    if repeated := [id for id, count in Counter(s.id for s in sources).items() if count > 1]:
        raise InputError(f"Two sources have the id {repeated[0]!r}. Rename or remove one.")
    # A task that no record names is only the user's own title for all of them.
    chooses = any(normal_form(source.task or "") == normal_form(task) for source in sources)
    reasons = {}
    for source in sources:
        text = "".join(step.gist for step in source.steps) if source.steps else source.transcript
        has_text = any(map(str.isalnum, text))
        if source.error:
            reasons[source.id] = f"unreadable: {source.error}"
        elif wanted.get(source.id) is False:
            reasons[source.id] = EXCLUDED
        elif wanted.get(source.id) and has_text:
            continue
        elif chooses and normal_form(source.task or "") not in ("", normal_form(task)):
            reasons[source.id] = f"it is of another task, {source.task!r}"
        elif not has_text and (source.segments is None or source.steps):
            reasons[source.id] = "it is empty"
        elif not source.steps and _is_silent(source):
            reasons[source.id] = "it is silent, or nearly so"
    transcripts = [source for source in sources if source.id not in reasons and not source.steps]
    reasons |= {id: why for id, why in _copies(transcripts).items() if not wanted.get(id)}
    if len(reasons) == len(sources):
        example = "".join(f" ({id}: {reason})" for id, reason in list(reasons.items())[:1])
        raise InputError(f"No source has any text{example}. Give transcripts or step lists.")
    return reasons


def _copies(transcripts: Sequence[Source]) -> dict[str, str]:
    """Of those with the same words, the one that can best be linked to counts."""
    originals: dict[str, str] = {}
    reasons = {}
    for source in sorted(transcripts, key=lambda s: (not s.segments, not s.url, len(s.id), s.id)):
        said = digest(words(_SOUND.sub(" ", source.transcript)))
        if (original := originals.setdefault(said, source.id)) != source.id:
            reasons[source.id] = f"it is a copy of {original}"
    return reasons


def _is_silent(source: Source) -> bool:
    """Whether it has only sounds, such as "[Music]", or a few words in minutes of video."""
    count = len(words(_SOUND.sub(" ", source.transcript)))
    seconds = max((segment.end for segment in source.segments or ()), default=0)
    return not count or count < min(_FEW_WORDS, _SLOWEST_SPEECH * seconds)
