"""The commands that put a finished graph to work, and their options."""

import argparse
from typing import Any

from procedural.cli.options import MODEL, Commands, add_command, add_settings

_STEP = "its id, its label or your own words"
_EDITS = "if not the edits.yaml beside the graph"
_FORMATS = (
    "markdown, docx, howto, skill, mermaid, dot, svg, bpmn, graphml, csv, pddl or pddl-problem"
)


def add_questions(commands: Commands) -> None:
    now = _on_graph(commands, "next", "say what can be done now")
    before = _on_graph(commands, "before", "say what must come before a step")
    before.add_argument("step", metavar="STEP", help=_STEP)
    optional = _on_graph(commands, "optional", "say which steps may be skipped")
    plan = _on_graph(commands, "plan", "give the fewest steps that reach a step, or end the task")
    plan.add_argument("step", nargs="?", metavar="STEP", help=_STEP)
    check = _on_graph(commands, "check", "say what recorded runs missed or did too early")
    check.add_argument("runs", nargs="+", metavar="RUNS", help="step lists, an event log or prose")
    check.add_argument(
        "--strict", action="store_true", help="audit the runs, and exit with 1 if any fails"
    )
    for command in (now, plan):
        add = command.add_argument
        add("--done", action="append", default=[], metavar="STEP", help=f"{_STEP}; repeat for more")
        add("--assume", action="store_true", help="take as done what must have come before those")
        add("--skip-unclear", action="store_true", help="go on without words that name no step")
    for command in (now, before, optional, plan, check):
        command.add_argument("--json", action="store_true", help="print JSON, not text")
        _add_matching(command)


def add_edit(commands: Commands) -> None:
    edit = _on_graph(commands, "edit", "correct a graph, in its page if no EDIT is given")
    edit.add_argument("--port", type=_port, metavar="N", help="for the page; else any free one")
    edit.add_argument("--no-browser", action="store_true", help="only print the page's address")
    edit.add_argument("--edits", metavar="FILE", help=_EDITS)
    _add_encoder(edit)
    kinds = edit.add_subparsers(dest="kind", metavar="EDIT")

    def kind(name: str, does: str, subject: str | None, many: bool = False) -> Commands:
        added = add_command(kinds, name, does)
        added.argument_default = argparse.SUPPRESS  # Or it would undo an option given before it.
        if subject:
            added.add_argument(name, metavar=subject, nargs="+" if many else None)
        added.add_argument("--edits", metavar="FILE", help=_EDITS)
        _add_encoder(added)
        added.argument_default = None
        return added

    new = kind("add", "add a step", "LABEL")
    new.add_argument("--after", action="append", metavar="STEP", help="one that it waits for")
    new.add_argument("--before", action="append", metavar="STEP", help="one that waits for it")
    kind("rename", "give a step another label", "STEP").add_argument("to", metavar="LABEL")
    merge = kind("merge", "make one step of several", "STEP", many=True)
    merge.add_argument("--to", metavar="LABEL", help="if not the label of the first")
    split = kind("split", "make a chain of steps of one", "STEP")
    split.add_argument("into", nargs="+", metavar="LABEL")
    kind("drop", "remove a step", "STEP")
    for name, does in {"optional": "let", "required": "do not let"}.items():
        marking = kind(name, f"{does} a step be skipped", "STEP")
        marking.add_argument("--method", metavar="ID", help="only on this route")
    kind("require", "put one step before another", "EARLIER").add_argument(
        "before", metavar="LATER"
    )
    kind("forbid", "remove the edge of two steps", "EARLIER").add_argument(
        "before", metavar="LATER"
    )
    kind("warn", "add a warning to a step", "STEP").add_argument("text", metavar="TEXT")
    kind("unwarn", "remove the warning that has some words", "STEP").add_argument(
        "words", metavar="WORDS"
    )
    unquote = kind("unquote", "remove a source's quotes from a step", "STEP")
    move = kind("move", "give a source's quotes of a step to another", "STEP")
    for command in (unquote, move):
        command.add_argument("source", metavar="SOURCE")
        command.add_argument("--words", metavar="TEXT", help="only the quotes that have these")
    move.add_argument("onto", metavar="OTHER")
    kind("wording", "say that some words mean a step", "TEXT").add_argument("means", metavar="STEP")
    kind("approve", "say that a draft has been checked", None).set_defaults(approve="now")
    kind("undo", "take the last correction back", None)
    kind("exclude", "leave a source out", "SOURCE")
    kind("restore", "use a source that was left out", "SOURCE")
    kind("apply", "apply what was added to the file of edits by hand", None)


def add_export(commands: Commands) -> None:
    add = _on_graph(commands, "export", "print a graph in another format").add_argument
    add("--format", required=True, metavar="NAME", help=_FORMATS)
    add("--out", metavar="FILE", help="write there, and do not print")
    add("--method", metavar="ID", help="for a guide: one method, or all; else the commonest")
    add("--no-quotes", action="store_true", help="for a guide: leave out quotes and their sources")


def add_serve(commands: Commands) -> None:
    serve = add_command(commands, "serve", "serve graphs and a step model over HTTP, on Ray Serve")
    add = serve.add_argument
    add("--graphs", metavar="DIR", help="the output of `batch` or `graph`, or a folder of several")
    add("--model", metavar="DIR", help=MODEL)
    add("--port", type=_port, default=8000, metavar="N", help="8000")
    add("--host", default="127.0.0.1", help="any but loopback needs PROCEDURAL_TOKEN")
    _add_matching(serve)


def _on_graph(commands: Commands, name: str, does: str) -> argparse.ArgumentParser:
    command = add_command(commands, name, does)
    command.add_argument("graph", metavar="GRAPH", help="a graph.json, or its folder")
    return command


def _add_matching(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--llm", action=_MatchWith, metavar="MODEL", help="a language model to read your own words")
    add("--llm-url", action=_MatchWith, metavar="URL", help="a server that has it")
    _add_encoder(command)


class _MatchWith(argparse.Action):
    """A model in a settings file may be meant for builds alone, but one named here is for this."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        setattr(namespace, self.dest, values)
        namespace.match_with = "llm"


def _add_encoder(command: argparse.ArgumentParser) -> None:
    command.add_argument("--encoder", metavar="MODEL", help="the one that reads your own words")
    command.add_argument("--encoder-url", metavar="URL", help="a server that has it")
    add_settings(command)


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 16:
        raise argparse.ArgumentTypeError(f"give a port from 1 to 65535, not {text!r}")
    return int(text)
