"""`procedural check`."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from procedural.cli.query_text import AnswerText
from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.graph.model import TaskGraph
from procedural.query.guide import Guide
from procedural.query.replies import Review
from procedural.sources.reading import read_runs

_VARIANTS_HELD = 4096

Fault = tuple[str, str]  # Its kind and its step.


def check(options: Namespace, settings: Settings) -> tuple[list[str], bool]:
    """Returns a warning for each run that could not be read, and whether an audit has failed."""
    guide, runs = Guide(TaskGraph.load(options.graph), settings), read_runs(options.runs)
    text, labels = AnswerText(guide.graph), {step.id: step.label for step in guide.graph.steps}
    readable = [run for run in runs if run.steps is not None or run.transcript]
    problems = [
        run.error or f"{run.id} is empty."
        for run in runs
        if run.steps is None and not run.transcript
    ]
    if not readable:
        raise InputError(
            f'{problems[0]} Give records with "steps", a step a line, or an event log.'
        )

    @lru_cache(_VARIANTS_HELD)
    def judged(lines: tuple[str, ...], is_list: bool, exact: bool) -> tuple[Review, str]:
        """With what is printed after the run's id."""
        if is_list:
            review = guide.check(lines, strict=options.strict, exact=exact)
        else:
            review = guide.check_account(lines, strict=options.strict)
        if options.json:
            return review, json.dumps(review.model_dump(mode="json"), ensure_ascii=False)[1:]
        return review, "\n".join(map(progress.printable, text.review(review)))

    failed, kinds, faults = 0, Counter[str](), Counter[Fault]()
    for run in readable:
        review, said = judged(
            _lines(run), run.steps is not None, bool(run.logged and guide.graph.from_log)
        )
        if options.json:
            print(f'{{"id": {json.dumps(run.id, ensure_ascii=False)}, {said}')
        else:
            print(f"{progress.printable(run.id)}: {said}")
        if not review.ok:
            failed += 1
            faults.update(own := set(_faults(review, labels)))
            kinds.update({kind for kind, _ in own})
    for line in _totals(failed, len(readable), kinds, faults) if options.strict else ():
        progress.say(line)
    return problems, bool(options.strict and failed)


def _lines(run: Source) -> tuple[str, ...]:
    if run.steps is not None:
        return tuple(step.gist for step in run.steps)
    from procedural.stages.lines import lines_of  # Step lists need none of the stages.

    return tuple(" ".join(line.text.split()) for line in lines_of(run))


def _faults(review: Review, labels: dict[str, str]) -> Iterator[Fault]:
    """A step that is early only because another was missed is no second fault."""
    yield from (("missed", one.step.label) for one in review.missed)
    for one in review.early:
        if any(reason.edge.earlier in review.steps for reason in one.reasons):
            yield "early", one.step.label
    yield from (("mixed", f"{labels[a]}, {labels[b]}") for a, b in review.mixed[:1])
    yield from (("foreign", one.words) for one in review.foreign)
    yield from (("repeated", labels[str(one.step)]) for one in review.repeated)
    yield from (("not redone", one.label) for one in review.not_redone)


def _totals(failed: int, runs: int, kinds: Counter[str], faults: Counter[Fault]) -> Iterator[str]:
    """Each counts runs."""
    yield f"{failed} of {runs} runs fail."
    for kind, count in sorted(kinds.items(), key=lambda one: (-one[1], one[0])):
        yield f"{count:7}  {kind}"
        own = sorted((-n, step) for (of, step), n in faults.items() if of == kind)
        yield from (f"{-n:11}  {step}" for n, step in own)
