"""Parsing the command line. The library is imported afterwards, so that `--help` is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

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

    def command(name: str, does: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=does, description=does, allow_abbrev=False)
        added.add_argument(
            "inputs", nargs="+", metavar="INPUT", help="VTT, SRT, text or JSON Lines, or a folder"
        )
        return added

    add = command("graph", "build one task's graph, with its evidence").add_argument
    add("--out", required=True, metavar="DIR", help="where graph.json and graph.html go")
    add("--task", metavar="TEXT", help="what is being done, unless the records name it")
    add("--steps", metavar="FILE", help="the key steps, one a line, if they are known")
    add("--preset", metavar="NAME", help="default, or paper for the 2023 method")
    add("--llm", metavar="MODEL", help="the name or folder of the model that summarises")
    add("--llm-url", metavar="URL", help="an OpenAI-compatible server that has it")
    add("--ranker", metavar="MODEL", help="the model that ranks sequences of steps")
    add("--ranker-url", metavar="URL", help="an OpenAI-compatible server that has it")
    add("--encoder", metavar="MODEL", help="the sentence encoder")
    add("--cache", metavar="DIR", help="where model output is kept")
    add("--config", metavar="FILE", help="any settings, as YAML")
    add("--set", action="append", metavar="NAME=VALUE", help="one setting: cliques.min_size=3")

    command("read", "print each source as it was understood, one JSON record a line")
    return parser
