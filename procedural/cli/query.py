"""`procedural next`, `before`, `optional` and `plan`."""

from argparse import Namespace

from procedural.cli.query_text import AnswerText
from procedural.core import progress
from procedural.core.settings import Settings
from procedural.graph.model import TaskGraph
from procedural.query import replies
from procedural.query.guide import Guide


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
    for line in lines:
        print(progress.printable(line))
