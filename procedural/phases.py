"""The phases of one task, in order. Only those that take `ModelOutputs` need a model."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from procedural.errors import InputError
from procedural.findings import Findings
from procedural.graph.model import SummaryReport
from procedural.outputs import ModelOutputs
from procedural.records import MAX_KEY_STEPS, Source
from procedural.settings import Settings
from procedural.steps import prompts
from procedural.steps.accounts import Account, KeyStep, as_statements
from procedural.steps.cliques import cluster_by_cliques
from procedural.steps.greedy import align_greedily, closest_wordings
from procedural.steps.ground import ground, within
from procedural.steps.linkage import cluster_by_linkage
from procedural.steps.locate import locate_steps
from procedural.steps.match import match_lines
from procedural.steps.rank import as_list, most_likely
from procedural.steps.replies import parse_steps
from procedural.steps.select import leave_out, name_task, sample
from procedural.steps.windows import Span, quote, windows


def select(
    sources: Iterable[Source], task: str | None, steps: Sequence[str] | None, settings: Settings
) -> Findings:
    ordered = sorted(sources, key=lambda source: source.id)
    given = tuple(sorted(set(steps or ())))  # Their order means nothing.
    if steps is not None and (
        isinstance(steps, str) or not given or not all(map(str.strip, given))
    ):
        raise InputError("The key steps must be a list of one or more labels, none of them blank.")
    if len(given) > MAX_KEY_STEPS:
        raise InputError(f"{len(given):,} key steps are given, and the limit is {MAX_KEY_STEPS}.")
    name = name_task(ordered, task)
    return Findings(name, settings, ordered, given, leave_out(ordered, name))


def generate(found: Findings, outputs: ModelOutputs) -> None:
    """The paper summarises every transcript. The default needs a few, and only to find steps."""
    if found.is_paper:
        transcripts, prompt = found.transcripts(), prompts.paper_prompt
    else:
        size = 0 if found.given_steps else found.settings.summarize.sample
        transcripts, prompt = sample(found.transcripts(), size), prompts.example_prompt
    texts = {source.id: source.transcript for source in transcripts}
    found.summaries = outputs.summaries(texts, partial(prompt, found.task))


def embed(found: Findings, outputs: ModelOutputs) -> None:
    """Give every source its account: its listed steps, its grounded summary, or its windows."""
    evidence = found.settings.evidence
    spans = {source.id: windows(source.transcript, evidence) for source in found.transcripts()}
    said = {
        source.id: as_statements(step.gist for step in source.steps)
        if source.steps
        else tuple(quote(source, spans[source.id]))
        for source in found.used()
    }
    replies = {
        id: [as_statements(parse_steps(part.reply)) for part in summary.parts]
        for id, summary in found.summaries.items()
    }
    given = as_statements(found.given_steps)
    accounts = outputs.accounts([*said.values(), *chain(*replies.values()), given])

    labelled = zip(found.given_steps, accounts[given].vectors, strict=True)
    found.steps = [KeyStep((label,), vector[None]) for label, vector in labelled]
    for id, statements in said.items():
        (found.windows if id in spans else found.listed)[id] = accounts[statements]
    for id, parts in replies.items():
        _ground_summary(found, id, [accounts[lines] for lines in parts], spans[id])


def cluster(found: Findings) -> None:
    settings, accounts = found.settings, list(found.listed.values())
    if found.given_steps:
        return
    if not accounts:
        raise InputError(
            f"{settings.llm} listed no step that the transcripts support. Check that they tell how"
            f" to do {found.task!r}, choose a stronger --llm, or lower evidence.min_support."
        )
    if found.is_paper:
        found.steps, notes = cluster_by_cliques(accounts, settings.cliques)
        found.notes += notes
    else:
        found.steps = cluster_by_linkage(accounts, settings.linkage)
    if not found.steps:
        raise InputError(
            "The sources have no step in common. Check that they are of one task, choose a stronger"
            " --llm, lower linkage.min_share, or give the key steps with --steps."
        )
    if len(found.steps) > MAX_KEY_STEPS:
        raise InputError(
            f"The sources have {len(found.steps):,} key steps, and the limit is {MAX_KEY_STEPS}."
            " Split the task, or give the key steps with --steps."
        )


def align(found: Findings) -> None:
    settings = found.settings
    for id, account in found.listed.items():
        found.alignments[id] = (
            align_greedily(account, found.steps, settings.greedy.min_similarity)
            if found.is_paper
            else match_lines(account, found.steps, settings.align.min_similarity)
        )
    found.alignments |= locate_steps(found.windows, found.steps, found.runs(), settings.align)
    for id, alignment in found.alignments.items():
        if not alignment:
            found.left_out[id] = "it mentions none of the key steps"
    if not found.used():
        raise InputError("No source mentions any key step. Check that --steps is for this task.")


def score(found: Findings, outputs: ModelOutputs) -> None:
    """Leave out the transcripts whose sequences are least likely. Step lists are taken as true."""
    if not found.settings.ranking_model or not found.transcripts():
        return
    sequences = {
        source.id: as_list(
            closest_wordings(found.account(source.id), found.steps, found.alignments[source.id])
        )
        for source in found.transcripts()
    }
    likelihoods = outputs.likelihoods(prompts.ranking_prompt(found.task), sequences)
    keep = found.settings.rank.keep
    for id in sequences.keys() - most_likely(likelihoods, keep, per_token=not found.is_paper):
        found.left_out[id] = f"its sequence is not among the {keep:.0%} most likely (rank.keep)"
    found.ranked = True


def _ground_summary(found: Findings, id: str, replies: list[Account], spans: list[Span]) -> None:
    """Put what the transcript supports of its summary in the place of its windows."""
    parts = found.summaries[id].parts
    statements, vectors, unsupported = [], [], []
    for part, lines in zip(parts, replies, strict=True):
        nearby = within(found.windows[id], spans, (part.begin, part.stop))
        for at, quoted in enumerate(ground(lines, nearby, found.settings.evidence.min_support)):
            if quoted:
                statements.append(quoted)
                vectors.append(lines.vectors[at])
            else:
                unsupported.append(lines.statements[at].text)
    found.reports[id] = SummaryReport(
        parts=len(parts),
        truncated=sum(part.reply.finish == "length" for part in parts),
        failed=sum(not lines.statements for lines in replies),
        steps=len(statements),
        unsupported=tuple(unsupported),
    )
    if statements:
        found.listed[id] = Account(tuple(statements), np.array(vectors))
    elif found.is_paper:
        found.left_out[id] = "its summary has no step that the transcript supports"
    else:
        return  # The default can still find the steps of other sources in its windows.
    del found.windows[id]
