"""What every method refuses, with a message that says what would help."""

from collections.abc import Iterable, Sequence

from procedural.core.errors import InputError
from procedural.core.records import MAX_KEY_STEPS, Source
from procedural.core.settings import Settings
from procedural.stages.passages import KeyStep
from procedural.stages.screen.selection import Selection
from procedural.stages.tagging import Tagging
from procedural.step_model.card import read_card


def check_settings(settings: Settings) -> None:
    if settings.model and settings.preset == "paper":
        raise InputError("The 2023 method takes no step model. Drop --model or --preset paper.")
    if settings.add_steps and settings.preset == "paper":
        raise InputError(
            "The 2023 method cannot add to given steps. Drop --add-steps or --preset paper."
        )
    if settings.model:
        read_card(settings.model)


def given_labels(steps: Sequence[str] | None) -> tuple[str, ...]:
    """Sorted, since their order means nothing."""
    given = tuple(sorted(set(steps or ())))
    if steps is not None and (
        isinstance(steps, str) or not given or not all(map(str.strip, given))
    ):
        raise InputError("The key steps must be a list of one or more labels, none of them blank.")
    if len(given) > MAX_KEY_STEPS:
        raise InputError(f"{len(given):,} key steps are given, and the limit is {MAX_KEY_STEPS}.")
    return given


def nothing_listed(llm: str, task: str) -> InputError:
    return InputError(
        f"{llm} listed no step that the transcripts support. Check that they tell how"
        f" to do {task!r}, choose a stronger --llm, or lower evidence.min_support."
    )


def check_discovered(steps: Sequence[KeyStep]) -> None:
    if not steps:
        raise InputError(
            "The sources have no step in common. Check that they are of one task, choose a stronger"
            " --llm, lower linkage.min_share, or give the key steps with --steps."
        )
    if len(steps) > MAX_KEY_STEPS:
        raise InputError(
            f"The sources have {len(steps):,} key steps, and the limit is {MAX_KEY_STEPS}."
            " Split the task, or give the key steps with --steps."
        )


def with_mentions(selection: Selection, tagging: Tagging, judged: Iterable[Source]) -> Selection:
    """Without those of the judged sources that have none of the key steps."""
    if not any(tagging.runs(source.id for source in selection.used)):
        raise InputError("No source mentions any key step. Check that --steps is for this task.")
    silent = [source.id for source in judged if not tagging.tags[source.id].occurrences]
    return selection.without(silent, "it mentions none of the key steps", even_restored=True)
