"""The steps and their quotes at `--effort thorough`: the language model reads every source."""

from collections.abc import Sequence

from procedural.backends.outputs import ModelOutputs
from procedural.core.hashing import digest
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.core.text import normal_form
from procedural.pipeline.result import Found
from procedural.stages.align.list_reading import read_lists
from procedural.stages.align.reading import Readings, read_transcripts
from procedural.stages.align.search import search_sources
from procedural.stages.cluster.agreement import agree_on_steps
from procedural.stages.cluster.revision import revise_steps
from procedural.stages.lines import embed_lines
from procedural.stages.passages import KeyStep, given_steps
from procedural.stages.screen.selection import Selection
from procedural.stages.screen.sorting import Sorting, sort_sources
from procedural.stages.summarize.outlines import outline
from procedural.stages.summarize.summaries import CHARACTERS_A_TOKEN
from procedural.stages.tagging import Tagging

# Beside the sources' own text: prompts and replies.
_TOKENS_AN_OUTLINE, _TOKENS_A_READING, _TOKENS_A_WORDING, _TOKENS_A_TASK = 600, 2000, 30, 8000
_MOST_REFUSED = 0.2  # Of a model's citations.


def read_every_source(
    selection: Selection, labels: Sequence[str], settings: Settings, outputs: ModelOutputs
) -> Found | None:
    """None if the model cannot write a list of steps."""
    task, steps, sorting = selection.task, given_steps(labels), Sorting.whole(selection.task)
    discovers = settings.add_steps or not labels
    sampled = _sample(selection.used, settings.summarize.outlines) if discovers else []
    outputs.expected_tokens = _cost(selection, sampled)

    if discovers:
        outlines = outline(task, sampled, outputs)
        sorting = Sorting.whole(task, list(outlines))
        if selection.transcripts:
            sorting = sort_sources(task, outlines, outputs)
        agreed = agree_on_steps(task, outlines, sorting, labels, settings.granularity, outputs)
        if not agreed:
            return None
        steps += _beside(agreed, labels)

    readings = read_transcripts(task, selection.transcripts, sorting, steps, outputs)
    tags = readings.tags | read_lists(task, selection.lists, steps, outputs)
    for id, job in readings.other_jobs.items():
        selection = selection.without([id], f"it is off topic: {job or 'another job'}")
    unread = [s for s in selection.used if s.id not in tags or s.id in readings.other_jobs]
    tags |= search_sources(unread, embed_lines(unread, outputs), steps, settings, outputs)

    tagging = Tagging(steps, {source.id: tags[source.id] for source in selection.used})
    if discovers:
        tagging = revise_steps(task, tagging, outputs)
    doubts = _doubts(readings, [s for s in unread if s.id not in selection.restored])
    return Found(selection, tagging, readings.methods, doubts=doubts)


def _sample(sources: Sequence[Source], size: int) -> list[Source]:
    """By a hash of each, so that a new source changes little. Equal step lists count once."""
    distinct = {digest([s.transcript, [x.gist for x in s.steps or ()]]): s for s in sources}
    return sorted((distinct[key] for key in sorted(distinct)[:size]), key=lambda s: s.id)


def _beside(steps: Sequence[KeyStep], labels: Sequence[str]) -> list[KeyStep]:
    taken = set(map(normal_form, labels))
    return [step for step in steps if normal_form(step.label) not in taken]


def _cost(selection: Selection, sampled: Sequence[Source]) -> int:
    read = (*sampled, *selection.transcripts)
    wordings = {normal_form(line.gist) for s in selection.lists for line in s.steps or ()}
    return (
        sum(len(source.transcript) for source in read) // CHARACTERS_A_TOKEN
        + _TOKENS_AN_OUTLINE * sum(not source.steps for source in sampled)
        + _TOKENS_A_READING * len(selection.transcripts)
        + _TOKENS_A_WORDING * len(wordings)
        + _TOKENS_A_TASK
    )


def _doubts(readings: Readings, unread: Sequence[Source]) -> list[str]:
    doubts = []
    if unread:
        doubts.append(
            f"The language model gave no usable reply for {len(unread)} of the sources, so their"
            " quotes were found by search. A stronger --llm would read them."
        )
    if readings.cut_off:
        doubts.append(
            f"Replies that were cut off: {readings.cut_off}. Later steps of those sources may lack"
            " their quotes. Raise runtime.context_tokens, or choose a stronger --llm."
        )
    if readings.refused > _MOST_REFUSED * readings.cited:
        doubts.append(
            f"{readings.refused / readings.cited:.0%} of the words that the language model cited"
            " are not in the sources, so it may misread them too. Choose a stronger --llm."
        )
    return doubts
