"""The options that several commands share."""

import argparse
from contextlib import suppress
from typing import Any, cast

Commands = Any  # argparse keeps the type of its subparsers private.

SOURCES = "captions, documents, step lists, event logs, audio or video, or a folder"
LISTS = "articles or step lists: JSON Lines, wikiHow's CSV, saved pages, or a folder"
MODEL = "a folder from `procedural train`"


def add_models(command: argparse.ArgumentParser, *, builds: bool = True) -> None:
    add = command.add_argument
    if builds:
        add("--effort", metavar="NAME", help="normal, or thorough to have every source read")
        add("--granularity", metavar="NAME", help="coarse, normal or fine steps")
        add("--llm", metavar="MODEL", help="the name or folder of the language model")
        add("--llm-url", metavar="URL", help="an OpenAI-compatible server that has it")
        add("--ranker", metavar="MODEL", help="the model that ranks sequences of steps")
        add("--ranker-url", metavar="URL", help="an OpenAI-compatible server that has it")
        add_listening(command)
    add("--encoder", metavar="MODEL", help="the sentence encoder, or multilingual")
    add("--encoder-url", metavar="URL", help="an OpenAI-compatible server that has it")
    add("--cache", metavar="DIR", help="where model output is kept")
    add_settings(command)


def add_listening(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--language", metavar="NAME", help="of the labels and caption tracks, as in de or German")
    add("--transcriber", metavar="MODEL", help="the Whisper model for audio and video")


def add_settings(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--config", metavar="FILE", help="any settings, as YAML")
    add("--set", action="append", metavar="NAME=VALUE", help="one setting: cliques.min_size=3")


def add_command(commands: Commands, name: str, does: str) -> argparse.ArgumentParser:
    added = commands.add_parser(name, help=does, description=does, allow_abbrev=False)
    return cast(argparse.ArgumentParser, added)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)


def share(text: str) -> float | str:
    if text.lower() == "auto":
        return "auto"
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"give a share from 0 to 1 such as 0.3, or auto, not {text!r}")
