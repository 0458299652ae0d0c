"""An agent's tool calls as a run of steps, from messages in OpenAI's or Anthropic's form."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from pydantic_core import from_json

_CALLS = ("function", "function_call", "tool_use", "server_tool_use", "mcp_tool_use")
_SHELL = re.compile(r"bash|shell|terminal|command|cmd|exec|^sh$|^run$", re.IGNORECASE)
_HERE_DOCUMENT = re.compile(
    r"<<-? ?['\"]?(\w{1,40})['\"]?([^\n]{0,200})\n.*?(?:\n\s?\1\b|\Z)", re.DOTALL
)
_SEPARATORS = set(";&\n()")
_NO_STEP = {
    "cd",
    "pushd",
    "popd",
    "export",
    "set",
    "source",
    ".",
    "echo",
    "true",
    "sleep",
    "done",
    "fi",
    "for",
}
_WRAPPERS = re.compile(
    r"\w+=.*|sudo|time|env|nohup|npx|timeout|then|do|else|if|\d+[sm]?|-.*", re.DOTALL
)
_RUNNERS = {"uv", "poetry", "pipenv", "bundle"}
_INTERPRETER = re.compile(r"python[\d.]*|node|(?:ba|z)?sh")
_WITH_SUBCOMMANDS = {
    *("git", "gh", "npm", "pnpm", "yarn", "pip", "uv", "poetry", "cargo", "go", "make", "docker"),
    *("kubectl", "helm", "terraform", "apt", "apt-get", "brew", "dotnet", "mvn", "gradle", "ruff"),
}


def is_message(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    inner = record.get("message")
    is_call = record.get("type") in _CALLS[1:] and "name" in record
    return (
        is_call
        or ("role" in record and bool({"content", "tool_calls"} & record.keys()))
        or is_message(inner)
    )


def steps_called(messages: Iterable[Any]) -> list[str]:
    """A call is named by its tool, whatever its arguments, and a shell's by its commands."""
    steps: list[str] = []
    for call in _calls(list(messages)):
        name, arguments = str(call["name"]), call.get("input", call.get("arguments"))
        steps += (_SHELL.search(name) and _commands(arguments)) or [name]
    return steps


def _calls(value: Any) -> Iterator[dict[str, Any]]:
    for part in value if isinstance(value, list) else [value]:
        if not isinstance(part, dict) or part.get("role") in ("tool", "function", "user"):
            continue
        if part.get("type") in _CALLS and "name" in part:
            yield part
        for key in ("function", "function_call"):
            if isinstance(part.get(key), dict) and "name" in part[key]:
                yield part[key]
        for key in ("message", "content", "tool_calls"):
            yield from _calls(part.get(key))


def _commands(arguments: Any) -> list[str]:
    with suppress(ValueError, TypeError, AttributeError):  # Such a call is still a step.
        arguments = from_json(arguments) if isinstance(arguments, str) else arguments
        line = arguments.get("command") or arguments.get("cmd")
        return list(_in_line(shlex.join(line) if isinstance(line, list) else line))
    return []


def _in_line(line: str) -> Iterator[str]:
    """Of a pipeline, only the first command counts."""
    script = _HERE_DOCUMENT.sub(r"\2", line.replace("\\\n", " "))
    tokens = shlex.shlex(script, posix=True, punctuation_chars=";&|()<>\n")
    tokens.whitespace, tokens.whitespace_split = " \t\r", True
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token == "||" or (token and _SEPARATORS.issuperset(token)):
            yield from _named(words[: words.index("|")] if "|" in words else words)
            words = []
        else:
            words.append(token)


def _named(words: list[str]) -> Iterator[str]:
    start = next((at for at, word in enumerate(words) if not _WRAPPERS.fullmatch(word)), None)
    if start is None or (program := PurePosixPath(words[start]).name or ".") in _NO_STEP:
        return
    rest = words[start + 1 :]
    plain = [
        w for before, w in zip(["", *rest], rest, strict=False) if w[:1] != "-" and before != "-C"
    ]
    if program in _RUNNERS and rest[:1] in (["run"], ["exec"]):
        yield from _named(rest[1:])
    elif _INTERPRETER.fullmatch(program) and plain:
        if program.endswith("sh") and rest[0] in ("-c", "-lc"):
            yield from _in_line(plain[0])
        else:
            yield from [program] if rest[0] in ("-c", "-e", "-") else _named(rest)
    elif program in _WITH_SUBCOMMANDS:
        yield " ".join(
            [program, *plain[: 2 if plain[:1] == ["run"] and program != "docker" else 1]]
        )
    else:
        yield program
