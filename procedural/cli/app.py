"""Parsing the command line. The library is imported afterwards, so that `--help` is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, cast

Commands = Any  # argparse keeps the type of its subparsers private.

_SOURCES = "VTT, SRT, text or JSON Lines, or a folder"

# Libraries read these when they are imported. A value that the user has set wins.
_QUIET = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
    "TRANSFORMERS_VERBOSITY": "error",
    "VLLM_LOGGING_LEVEL": "ERROR",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    "VLLM_NO_USAGE_STATS": "1",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    options = _parser().parse_args(arguments)
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # As JSON Lines is everywhere.

    from procedural.cli.commands import run

    return run(options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "procedural", description="Learn a task's key steps, and what must come before what."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    graph = _command(commands, "graph", "build one task's graph, with its evidence")
    add = graph.add_argument
    add("inputs", nargs="+", metavar="INPUT", help=_SOURCES)
    add("--out", required=True, metavar="DIR", help="where graph.json and graph.html go")
    add("--task", metavar="TEXT", help="what is being done, unless the records name it")
    add("--steps", metavar="FILE", help="the key steps, one a line, if they are known")
    add("--previous", metavar="GRAPH", help="an earlier graph of the task, whose step ids are kept")
    add("--preset", metavar="NAME", help="default, or paper for the 2023 method")
    _add_settings(graph)

    read = _command(commands, "read", "print each source as it was understood, as JSON Lines")
    read.add_argument("inputs", nargs="+", metavar="INPUT", help=_SOURCES)

    evaluate = _command(commands, "evaluate", "score graphs or methods against references")
    _add_evaluations(evaluate.add_subparsers(dest="subject", required=True, metavar="SUBJECT"))
    return parser


def _add_evaluations(subjects: Commands) -> None:
    graphs = _command(subjects, "graphs", "score graphs, ours or another system's")
    graphs.add_argument("files", nargs="+", metavar="REFERENCE GRAPH", help="pairs of JSON files")

    methods = _command(subjects, "methods", "run and score the 2023 paper's comparisons")
    add = methods.add_argument
    add("reference", metavar="REFERENCE", help="a JSON file")
    add("inputs", nargs="+", metavar="INPUT", help=_SOURCES)
    add("--task", metavar="TEXT", help="what is being done, unless the reference names it")
    add("--discover", action="store_true", help="do not give the methods the reference's steps")
    add(
        "--method",
        action="append",
        metavar="NAME",
        help="sentences, verb-phrases, summaries, paper, true-sequences or default; else all",
    )
    for subject in (graphs, methods):
        subject.add_argument("--json", action="store_true", help="print JSON Lines, not a table")
        _add_settings(subject, builds=subject is methods)


def _add_settings(parser: argparse.ArgumentParser, *, builds: bool = True) -> None:
    add = parser.add_argument
    if builds:
        add("--granularity", metavar="NAME", help="coarse, normal or fine steps")
        add("--llm", metavar="MODEL", help="the name or folder of the model that summarises")
        add("--llm-url", metavar="URL", help="an OpenAI-compatible server that has it")
        add("--ranker", metavar="MODEL", help="the model that ranks sequences of steps")
        add("--ranker-url", metavar="URL", help="an OpenAI-compatible server that has it")
    add("--encoder", metavar="MODEL", help="the sentence encoder")
    add("--cache", metavar="DIR", help="where model output is kept")
    add("--config", metavar="FILE", help="any settings, as YAML")
    add("--set", action="append", metavar="NAME=VALUE", help="one setting: cliques.min_size=3")


def _command(commands: Commands, name: str, does: str) -> argparse.ArgumentParser:
    added = commands.add_parser(name, help=does, description=does, allow_abbrev=False)
    return cast(argparse.ArgumentParser, added)
