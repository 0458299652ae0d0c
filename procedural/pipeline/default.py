"""The default method: screen, summarize, cluster, align, rank and infer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from procedural.backends.models import Role
from procedural.backends.outputs import ModelOutputs
from procedural.backends.requests import ChatRequest
from procedural.core.runs import Choices, Run
from procedural.core.settings import Settings
from procedural.pipeline import checks
from procedural.pipeline.result import Result, models_used, runs_of
from procedural.stages.align.details import Kind, Remark, remarks
from procedural.stages.align.greedy import closest_wordings
from procedural.stages.align.line_matching import match_lines
from procedural.stages.align.location import locate_steps
from procedural.stages.cluster.discovery import discover_steps
from procedural.stages.cluster.substances import Substances, of_other_methods, rival_methods
from procedural.stages.infer.choices import choices_in_lists
from procedural.stages.infer.preconditions import preconditions
from procedural.stages.infer.sampler import sample_edges
from procedural.stages.passages import (
    Document,
    KeyStep,
    Occurrence,
    as_passages,
    as_run,
    embed,
    occurrences,
)
from procedural.stages.rank.likelihood import rank
from procedural.stages.screen.off_topic import doing_otherwise, far_from_task
from procedural.stages.screen.selection import Selection, sample
from procedural.stages.summarize import prompts
from procedural.stages.summarize.actions import single_actions
from procedural.stages.summarize.grounding import ground_summaries
from procedural.stages.summarize.parsing import parse_steps
from procedural.stages.summarize.rewordings import reworded
from procedural.stages.summarize.summaries import summarize
from procedural.stages.windows import embed_sources
from procedural.step_model.judgement import judge

_SAID_OFTEN = 0.25  # Of the sources that have the step.


def default_method(
    selection: Selection, labels: Sequence[str], settings: Settings, outputs: ModelOutputs
) -> Result:
    """`labels` are the key steps, if they are given."""
    rewords = bool(labels and settings.summarize.reword and selection.transcripts)
    outputs.expects_llm = rewords or bool(selection.transcripts and not labels)
    documents = embed_sources(selection.used, settings.evidence, outputs)
    selection = _screen(selection, documents, bool(labels), settings, outputs)
    windows = {source.id: documents[source.id] for source in selection.transcripts}
    lists = {source.id: documents[source.id] for source in selection.lists}
    substances = Substances([source.transcript for source in selection.transcripts])

    read = (
        [] if labels else sample(selection.transcripts, selection.task, settings.summarize.sample)
    )
    summaries = summarize(selection.task, read, outputs, as_in_paper=False)
    lines = single_actions({id: summary.lines for id, summary in summaries.items()})
    grounded = ground_summaries(summaries, lines, windows, settings.evidence.min_support, outputs)
    tokens: dict[Role, int | None] = {"encoder": None}
    if summaries:
        tokens["llm"] = sum(summary.tokens for summary in summaries.values())

    if labels:
        steps, spent = _given_steps(selection.task, labels, rewords, settings, outputs)
        tokens |= {"llm": spent} if rewords else {}
    elif not lists and not grounded.documents:
        raise checks.nothing_listed(outputs.models.name("llm"), selection.task)
    else:
        listed = [grounded.documents[id] for id in sorted(grounded.documents)]
        steps = discover_steps([*lists.values()], listed, [*windows.values()], substances, settings)
        checks.check_discovered(steps)

    notes, odds = list[str](), np.zeros(())
    if settings.model:
        judgement = judge(selection.task, [step.label for step in steps], outputs)
        off_task = [] if labels else judgement.off_task(settings.prior.min_relevance)
        if off_task:
            dropped = "; ".join(steps[at].label for at in off_task)
            notes.append(f"Dropped as off task by the step model: {dropped}.")
        steps = [step for at, step in enumerate(steps) if at not in off_task]
        odds = judgement.without(off_task).log_odds()

    found = _align(selection, lists | grounded.documents, windows, steps, substances, settings)
    selection = checks.with_mentions(selection, found)
    if settings.ranking_model and selection.transcripts:
        relabelled = {
            s.id: closest_wordings(windows[s.id], [one[:2] for one in found[s.id]], steps)
            for s in selection.transcripts
        }
        selection, tokens["ranker"] = rank(
            selection, relabelled, settings.rank.keep, outputs, per_token=True
        )

    runs, listed_runs = runs_of(selection.used, found), runs_of(selection.lists, found)
    said = [remark for source in selection.used for remark in remarks(source, found[source.id])]
    choices = choices_in_lists(listed_runs, len(steps)) | Choices(
        _often_said(said, runs, "optional"), rival_methods(steps, substances, listed_runs)
    )
    vectors = np.array([step.vectors[0] for step in steps])
    discounts = settings.prior.order_weight * odds
    edges = sample_edges(runs, vectors @ vectors.T, choices.rivals, settings.sampler, discounts)
    return Result(
        selection,
        steps,
        found,
        preconditions(edges, choices, listed_runs),
        said,
        models_used(outputs.models, tokens | ({"step_model": None} if settings.model else {})),
        grounded.reports,
        _often_said(said, runs, "repeat"),
        notes,
    )


def _screen(
    selection: Selection,
    documents: Mapping[str, Document],
    has_labels: bool,
    settings: Settings,
    outputs: ModelOutputs,
) -> Selection:
    [title] = embed([as_passages([selection.task])], outputs)
    # A list is too terse to be judged beside transcripts, and given steps judge it better.
    for judged in (selection.transcripts, [] if has_labels else selection.lists):
        far = far_from_task(title, {s.id: documents[s.id] for s in judged}, settings.screen)
        selection = selection.without(far, "it is off topic: nothing in it comes close to the task")
    windows = {source.id: documents[source.id] for source in selection.transcripts}
    other = doing_otherwise(title, windows, settings.screen)
    return selection.without(other, "it is off topic: it does something other than the task says")


def _given_steps(
    task: str, labels: Sequence[str], rewords: bool, settings: Settings, outputs: ModelOutputs
) -> tuple[list[KeyStep], int]:
    chats = [prompts.rewording_prompt(task, labels, label) for label in labels] if rewords else []
    replies = outputs.fetch(
        [
            ChatRequest(
                about=label,
                chat=prompts.in_language(chat, settings.language_name),
                reply_tokens=prompts.REWORDING_TOKENS,
            )
            for label, chat in zip(labels, chats, strict=False)
        ]
    )
    offers = [parse_steps(reply) for reply in replies] or [[] for _ in labels]
    own, *others = embed(map(as_passages, [labels, *offers]), outputs)
    return reworded(own, others), sum(reply.tokens for reply in replies)


def _align(
    selection: Selection,
    listed: Mapping[str, Document],
    windows: Mapping[str, Document],
    steps: Sequence[KeyStep],
    substances: Substances,
    settings: Settings,
) -> dict[str, list[Occurrence]]:
    least = settings.align.min_similarity
    found = {id: occurrences(own, match_lines(own, steps, least)) for id, own in listed.items()}
    summarised = {}
    for id in windows.keys() & found.keys():
        numbers = {window.span: at for at, window in enumerate(windows[id].passages)}
        summarised[id] = [(numbers[one.passage.span], one.step) for one in found[id]]
    texts = {source.id: source.transcript for source in selection.transcripts}
    known, barred = list(map(as_run, found.values())), of_other_methods(texts, steps, substances)
    moments = locate_steps(windows, steps, summarised, known, barred, settings.align)
    for id, alignment in moments.items():
        lines = {one.step: one.passage.text for one in found.get(id, [])[::-1]}
        found[id] = [
            Occurrence(at, step, replace(said, text=lines.get(step, steps[step].label)))
            for at, step, said in occurrences(windows[id], alignment)
        ]
    return found


def _often_said(said: Sequence[Remark], runs: Sequence[Run], kind: Kind) -> frozenset[int]:
    support = Counter(step for run in runs for step in run)
    sayers = {(remark.step, remark.source) for remark in said if remark.kind == kind}
    return frozenset(
        step
        for step, count in Counter(step for step, _ in sayers).items()
        if count >= max(_SAID_OFTEN * support[step], min(2, support[step]))
    )
