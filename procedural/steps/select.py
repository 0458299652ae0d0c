"""Which sources take part, and which transcripts are worth a model call."""

from collections import Counter
from collections.abc import Sequence

from procedural.digests import digest
from procedural.errors import InputError
from procedural.records import Source
from procedural.steps.accounts import normal_form

# In characters. Shorter transcripts seldom tell the whole task, and longer ones cost most.
_USUAL_LENGTH = range(500, 8001)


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


def leave_out(sources: Sequence[Source], task: str) -> dict[str, str]:
    """The reason for each source that cannot take part.

    Raises:
        InputError: two sources share an id, or none is left.
    """
    if repeated := [id for id, count in Counter(s.id for s in sources).items() if count > 1]:
        raise InputError(f"Two sources have the id {repeated[0]!r}. Rename or remove one.")
    # A task that no record names is only the user's own title for all of them.
    chooses = any(normal_form(source.task or "") == normal_form(task) for source in sources)
    reasons = {}
    for source in sources:
        words = "".join(step.gist for step in source.steps) if source.steps else source.transcript
        if source.error:
            reasons[source.id] = f"unreadable: {source.error}"
        elif chooses and normal_form(source.task or "") not in ("", normal_form(task)):
            reasons[source.id] = f"it is of another task, {source.task!r}"
        elif not any(map(str.isalnum, words)):
            reasons[source.id] = "it is empty"
    if len(reasons) == len(sources):
        example = "".join(f" ({id}: {reason})" for id, reason in list(reasons.items())[:1])
        raise InputError(f"No source has any text{example}. Give transcripts or step lists.")
    return reasons


def sample(transcripts: Sequence[Source], size: int) -> list[Source]:
    """A source's rank depends on it alone, so adding one brings no other into the sample."""
    return sorted(
        transcripts, key=lambda s: (len(s.transcript) not in _USUAL_LENGTH, digest(s.transcript))
    )[:size]
