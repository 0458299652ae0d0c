"""What each command does, and its exit status."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from procedural import progress, storage
from procedural.cli.config import gather_settings
from procedural.errors import InputError, ModelError
from procedural.records import Source
from procedural.settings import Settings
from procedural.sources import as_record, read_sources, read_steps

SUCCESS, PARTLY_FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def run(options: Namespace) -> int:
    """Show progress, and turn an expected error into one message."""
    with progress.shown():
        try:
            command = {"graph": _graph, "read": _read, "evaluate": _evaluate}[options.command]
            status = command(options)
            sys.stdout.flush()
            return status
        except (InputError, ModelError) as error:
            progress.say(f"Error: {error}")
            return BAD_INPUT if isinstance(error, InputError) else PARTLY_FAILED
        except KeyboardInterrupt:
            progress.say("Interrupted. Finished work is in the cache: run again to resume.")
            return INTERRUPTED
        except BrokenPipeError:  # As in `procedural read | head`. Python flushes again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return SUCCESS


def _graph(options: Namespace) -> int:
    settings = _settings(options)
    steps = None if options.steps is None else read_steps(options.steps)
    storage.check_writable(options.out)
    sources = read_sources(*options.inputs, skip=[options.steps] if steps else [])
    status = _warn_of_unreadable(sources)

    from procedural.cli.report import describe_graph
    from procedural.export.page import render_page
    from procedural.graph.model import TaskGraph
    from procedural.pipeline import build

    previous = None if options.previous is None else TaskGraph.load(options.previous)
    graph = build(sources, task=options.task, steps=steps, settings=settings, previous=previous)
    page = storage.join(options.out, "graph.html")
    storage.write(page, render_page(graph).encode())
    graph.save(storage.join(options.out, "graph.json"))
    print(describe_graph(graph, storage.absolute(page)))
    return status


def _read(options: Namespace) -> int:
    sources = read_sources(*options.inputs)
    for source in sources:
        if not source.error:
            print(json.dumps(as_record(source), ensure_ascii=False))
    return _warn_of_unreadable(sources)


def _evaluate(options: Namespace) -> int:
    settings = _settings(options)

    from procedural.cli.evaluate import evaluate_graphs, evaluate_methods

    if options.subject == "graphs":
        evaluate_graphs(options, settings)
        return SUCCESS
    sources = read_sources(*options.inputs, skip=[options.reference])
    status = _warn_of_unreadable(sources)
    evaluate_methods(options, settings, sources)
    return status


def _settings(options: Namespace) -> Settings:
    named = {name: value for name, value in vars(options).items() if name in Settings.model_fields}
    return gather_settings(options.config, options.set or [], **named)


def _warn_of_unreadable(sources: Sequence[Source]) -> int:
    errors = [source.error for source in sources if source.error]
    for error in errors:
        progress.say(f"Warning: {error}")
    return PARTLY_FAILED if errors else SUCCESS
