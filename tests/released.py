"""What a release offers, as lines of text. `python tests/released.py` prints this checkout's."""

import argparse
import inspect

import procedural
from procedural import Settings
from procedural.cli.arguments import parser

METHODS = {
    "Guide": ["next", "before", "optional", "plan", "check"],
    "StepModel": ["load", "relevance", "before", "embed"],
    "TaskGraph": ["load", "save", "to_networkx"],
}


def surface():
    settings = setting_names(Settings().model_dump())
    return {*commands(parser(), "procedural"), *(f"setting {name}" for name in settings), *api()}


def commands(command, name):
    yield name
    places = [action for action in command._actions if not action.option_strings]
    for action in command._actions:
        yield from (f"{name} {flag}" for flag in action.option_strings if flag.startswith("--"))
    for at, action in enumerate(places):
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from commands(inner, f"{name} {word}")
        else:
            yield f"{name} argument {at + 1}"


def setting_names(values, prefix=""):
    for name, value in values.items():
        yield prefix + name
        if isinstance(value, dict):
            yield from setting_names(value, f"{prefix}{name}.")


def api():
    for name in procedural.__all__:
        yield f"python {name}"
        thing = getattr(procedural, name)
        yield from (f"python {name}.{field}" for field in getattr(thing, "model_fields", ()))
        if inspect.isfunction(thing) or name == "Guide":
            yield from parameters(name, thing)
        for method in METHODS.get(name, ()):
            yield from parameters(f"{name}.{method}", getattr(thing, method))


def parameters(name, function):
    """With the place of each that can be given by place, and whether it may be left out."""
    for at, one in enumerate(inspect.signature(function).parameters.values()):
        yield f"python {name}({one.name})"
        if one.kind is not one.KEYWORD_ONLY:
            yield f"python {name}({one.name}) is argument {at + 1}"
        if one.default is not one.empty:
            yield f"python {name}({one.name}) is optional"


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
