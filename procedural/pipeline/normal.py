"""The steps and their quotes at `--effort normal`: a few summaries, and a search of all sources."""

from collections.abc import Mapping, Sequence
from itertools import chain

from procedural.backends.outputs import ModelOutputs
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.graph.model import SummaryReport
from procedural.pipeline import checks
from procedural.pipeline.result import Found
from procedural.stages.align.search import search_sources
from procedural.stages.cluster.choosing import choose_steps
from procedural.stages.cluster.discovery import discover_steps
from procedural.stages.lines import embed_lines, is_punctuated
from procedural.stages.passages import Document, as_passages, embed, given_steps
from procedural.stages.screen.off_topic import far_from_task
from procedural.stages.screen.selection import Selection
from procedural.stages.screen.topics import find_topics, methods_of, other_jobs
from procedural.stages.summarize.actions import single_actions
from procedural.stages.summarize.excerpts import excerpts, sample
from procedural.stages.summarize.grounding import ground_summaries
from procedural.stages.summarize.rewordings import reworded, rewording_cost
from procedural.stages.summarize.summaries import listed_steps, summarize_and_guess, summary_cost
from procedural.stages.tagging import Tagging

_CHARACTERS_A_WORD = 5
_SEARCHED_SPEECH = (
    "These are automatic captions, and at this effort over a third of their quotes do not"
    " tell the step. Check the quotes, or use --effort thorough with a large model."
)


def search_within_budget(
    selection: Selection, labels: Sequence[str], settings: Settings, outputs: ModelOutputs
) -> Found:
    task, discovers = selection.task, settings.add_steps or not labels
    rewords = bool(labels and selection.transcripts and settings.summarize.reword)
    outputs.expected_tokens = discovers * _cost(selection.transcripts, settings)
    outputs.expected_tokens += rewords * rewording_cost(labels)
    lines = embed_lines(selection.used, outputs)
    selection = _near_task(selection, lines, bool(labels), settings, outputs)
    topics = find_topics(task, {source.id: lines[source.id] for source in selection.transcripts})
    trusted = {id: lines[id] for topic in topics if not topic.doubted for id in topic.sources}

    steps = reworded(task, labels, outputs) if rewords else given_steps(labels)
    reports: dict[str, SummaryReport] = {}
    if discovers and selection.lists:
        listed = [lines[source.id] for source in selection.lists]
        steps += discover_steps(listed, steps, settings, outputs)
    if discovers and trusted:
        sources = [source for source in selection.transcripts if source.id in trusted]
        proposals, reports = _propose(task, sources, lines, settings, outputs)
        if proposals:
            steps = choose_steps(task, steps, proposals, trusted, settings.granularity, outputs)
        elif not steps:
            raise checks.nothing_listed(outputs.models.name("llm"), task)
    checks.check_discovered(steps)

    tagging = Tagging(steps, search_sources(selection.used, lines, steps, settings, outputs))
    selection = selection.without(
        other_jobs(topics, tagging), "it is off topic: it does something other than the task says"
    )
    methods = methods_of(topics, tagging.of(source.id for source in selection.used))
    return Found(
        selection, tagging, methods, reports, _notes(selection, reports), _doubts(selection)
    )


def _near_task(
    selection: Selection,
    lines: Mapping[str, Document],
    has_labels: bool,
    settings: Settings,
    outputs: ModelOutputs,
) -> Selection:
    [title] = embed([as_passages([selection.task])], outputs)
    # A list is too terse to be judged beside transcripts, and given steps judge it better.
    for judged in (selection.transcripts, [] if has_labels else selection.lists):
        far = far_from_task(title, {s.id: lines[s.id] for s in judged}, settings.screen)
        selection = selection.without(far, "it is off topic: nothing in it comes close to the task")
    return selection


def _propose(
    task: str,
    transcripts: Sequence[Source],
    lines: Mapping[str, Document],
    settings: Settings,
    outputs: ModelOutputs,
) -> tuple[dict[str, Document], dict[str, SummaryReport]]:
    """The language model's lists of steps: one for each of a few transcripts, and its own guess."""
    sampled = {s.id: lines[s.id] for s in sample(transcripts, task, settings.summarize.sample)}
    cut = excerpts(task, sampled, settings.summarize.excerpt_words, outputs)
    texts = {id: " ".join(excerpt.texts) for id, excerpt in cut.items()}
    summaries, guess = summarize_and_guess(task, texts, outputs)
    *listed, guessed = single_actions(
        [*map(listed_steps, [*summaries.values(), guess])],
        (source.transcript for source in transcripts),
    )
    by_source, least = dict(zip(summaries, listed, strict=True)), settings.evidence.min_support
    grounded = ground_summaries(summaries, by_source, cut, least, outputs)
    [own] = embed([as_passages(chain(*guessed))], outputs)
    return grounded.documents | ({"": own} if own.passages else {}), grounded.reports


def _cost(transcripts: Sequence[Source], settings: Settings) -> int:
    budget = settings.summarize
    most = _CHARACTERS_A_WORD * budget.excerpt_words
    return summary_cost([source.transcript[:most] for source in transcripts[: budget.sample]])


def _notes(selection: Selection, reports: Mapping[str, SummaryReport]) -> list[str]:
    if not selection.transcripts:
        return []
    return [
        f"The language model read {len(reports) or 'none'} of the transcripts. The quotes were"
        " found by search, so more sources tell a step than are counted. --effort thorough reads"
        " them all."
    ]


def _doubts(selection: Selection) -> list[str]:
    spoken = sum(not is_punctuated(source.transcript) for source in selection.transcripts)
    return [_SEARCHED_SPEECH] if spoken > len(selection.used) / 2 else []
