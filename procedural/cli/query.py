"""`procedural next`, `before`, `optional`, `plan` and `check`."""

import json
from argparse import Namespace
from collections.abc import Iterable

from procedural.cli.query_text import AnswerText
from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.settings import Settings
from procedural.graph.model import TaskGraph
from procedural.query import replies
from procedural.query.guide import Guide
from procedural.sources.reading import read_runs


def ask(options: Namespace, settings: Settings) -> None:
    guide = Guide(TaskGraph.load(options.graph), settings)
    text = AnswerText(guide.graph)
    reply: replies.Reply
    lenient = {name: getattr(options, name, False) for name in ("assume", "skip_unclear")}
    match options.command:
        case "next":
            lines = text.next(reply := guide.next(options.done, **lenient))
        case "before":
            lines = text.before(reply := guide.before(options.step))
        case "plan":
            lines = text.plan(reply := guide.plan(options.step, options.done, **lenient))
        case _:
            lines = text.optional(reply := guide.optional())
    if options.json:
        print(reply.model_dump_json())
        return
    for line in text.matches(reply):
        progress.say(line)
    for line in text.progress(reply) if isinstance(reply, replies.Progress) else ():
        progress.say(line)
    _show(lines)


def check(options: Namespace, settings: Settings) -> list[str]:
    """Returns a warning for each run that could not be read."""
    guide, problems = Guide(TaskGraph.load(options.graph), settings), []
    text, runs = AnswerText(guide.graph), read_runs(options.runs)
    for run in runs:
        if run.steps is None:
            problems.append(run.error or f"{run.id} is a transcript, and a run is a list of steps.")
            continue
        review = guide.check([step.gist for step in run.steps])
        if options.json:
            print(json.dumps({"id": run.id} | review.model_dump(mode="json"), ensure_ascii=False))
        else:
            _show(text.review(run.id, review))
    if len(problems) == len(runs):
        raise InputError(
            f'{problems[0]} Give records with "steps", a step a line, or an event log.'
        )
    return problems


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        print(progress.printable(line))
