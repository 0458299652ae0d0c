"""What each command does, and its exit status."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from procedural.cli.config import gather_settings
from procedural.core import progress, storage
from procedural.core.errors import DiskFullError, InputError, ModelError
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.sources.files import read_steps
from procedural.sources.jsonl import as_record
from procedural.sources.reading import read_sources

SUCCESS, PARTLY_FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def run(options: Namespace) -> int:
    """Show progress, and turn an expected error into one message."""
    with progress.show_progress():
        try:
            status = _COMMANDS[options.command](options)
            sys.stdout.flush()
            return status
        except (InputError, ModelError) as error:
            progress.say(f"Error: {error}")
            return PARTLY_FAILED if isinstance(error, ModelError | DiskFullError) else BAD_INPUT
        except KeyboardInterrupt:
            progress.say("Interrupted. Finished work is kept: run again to resume.")
            return INTERRUPTED
        except BrokenPipeError:  # As in `procedural read | head`. Python flushes again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return SUCCESS
        except OSError as error:  # A library's own files: a download, or a compiled function.
            if error.errno not in storage.NO_ROOM and "temporary directory" not in str(error):
                raise
            progress.say(f"Error: a disk is full ({error}). Free some space, or set TMPDIR.")
            return PARTLY_FAILED


def _graph(options: Namespace) -> int:
    settings = _settings(options)
    steps = None if options.steps is None else read_steps(options.steps)
    storage.check_writable(options.out)
    sources = read_sources(
        *options.inputs, skip=[options.steps] if steps else [], settings=settings
    )
    status = _warn_of_unreadable(sources)

    from procedural.cli.edit import edits_for, unapplied
    from procedural.cli.report import describe_graph
    from procedural.export.files import graph_files, page_of
    from procedural.graph.model import TaskGraph
    from procedural.pipeline.building import build

    previous = None if options.previous is None else TaskGraph.load(options.previous)
    edits = options.edits or edits_for(options.out)
    graph = build(
        sources, task=options.task, steps=steps, settings=settings, previous=previous, edits=edits
    )
    storage.write_together(graph_files(graph, location := storage.join(options.out, "graph.json")))
    print(describe_graph(graph, storage.absolute(page_of(location))))
    return max(status, _warn(unapplied(graph.edits)))


def _ask(options: Namespace) -> int:
    from procedural.cli.query import ask

    ask(options, _settings(options))
    return SUCCESS


def _check(options: Namespace) -> int:
    from procedural.cli.check import check

    problems, has_failed = check(options, _settings(options))
    return max(_warn(problems), PARTLY_FAILED if has_failed else SUCCESS)


def _edit(options: Namespace) -> int:
    from procedural.cli.edit import edit

    return _warn(edit(options, _settings(options)))


def _export(options: Namespace) -> int:
    from procedural.export.formats import caveat, export_bytes
    from procedural.graph.model import TaskGraph

    graph = TaskGraph.load(options.graph)
    exported = export_bytes(graph, options.format, options.method, not options.no_quotes)
    if options.out:
        storage.write(options.out, exported)
    elif options.format.lower() == "docx" and sys.stdout.isatty():
        raise InputError("A Word file cannot be shown here. Give --out FILE.docx.")
    else:
        sys.stdout.buffer.write(exported)  # Its line ends are part of its format.
    if note := caveat(graph, options.format, options.method):
        progress.say(f"Note: {note}")
    return SUCCESS


def _serve(options: Namespace) -> int:
    from procedural.cli.serve import serve

    serve(options, _settings(options))
    return SUCCESS


def _batch(options: Namespace) -> int:
    settings = _settings(options)

    from procedural.cli.batch import batch

    return SUCCESS if batch(options, settings) else PARTLY_FAILED


def _doctor(options: Namespace) -> int:
    from procedural.cli.doctor import examine

    return SUCCESS if examine(_settings(options), options.out) else PARTLY_FAILED


def _read(options: Namespace) -> int:
    sources = read_sources(*options.inputs, settings=_settings(options))
    for source in sources:
        if not source.error:
            print(json.dumps(as_record(source), ensure_ascii=False))
    return _warn_of_unreadable(sources)


def _train(options: Namespace) -> int:
    from procedural.cli.train import train
    from procedural.sources.articles import read_procedures

    settings, data = _settings(options), read_procedures(*options.inputs)
    validation = read_procedures(options.validation) if options.validation else None
    status = _warn(data.problems + (validation.problems if validation else []))
    train(options, settings, data, validation)
    return status


def _predict(options: Namespace) -> int:
    from procedural.sources.articles import read_procedures

    settings = _settings(options)
    corpus = read_procedures(
        *options.inputs, task=options.task, labels=False, needs_task=options.command == "relevance"
    )
    status = _warn(corpus.problems)
    if options.out:
        storage.check_writable(storage.parent(options.out))

    from procedural.cli.predict import order, relevance

    if options.command == "order":
        order(options, settings, corpus.procedures)
    else:
        relevance(options, corpus.procedures)
    return status


def _evaluate_model(options: Namespace) -> int:
    from procedural.cli.evaluate_model import evaluate_model
    from procedural.sources.articles import read_procedures

    settings, corpus = _settings(options), read_procedures(*options.inputs, task=options.task)
    status = _warn(corpus.problems)
    evaluate_model(options, settings, corpus.procedures)
    return status


def _evaluate(options: Namespace) -> int:
    if options.subject == "model":
        return _evaluate_model(options)
    settings = _settings(options)

    from procedural.cli.evaluate import evaluate_graphs, evaluate_methods

    if options.subject == "graphs":
        evaluate_graphs(options, settings)
        return SUCCESS
    sources = read_sources(*options.inputs, skip=[options.reference], settings=settings)
    status = _warn_of_unreadable(sources)
    evaluate_methods(options, settings, sources)
    return status


_COMMANDS = {
    "graph": _graph,
    "batch": _batch,
    "doctor": _doctor,
    "read": _read,
    "train": _train,
    "tune": _train,
    "relevance": _predict,
    "order": _predict,
    "evaluate": _evaluate,
    **dict.fromkeys(["next", "before", "optional", "plan"], _ask),
    "check": _check,
    "edit": _edit,
    "export": _export,
    "serve": _serve,
}


def _settings(options: Namespace) -> Settings:
    named = {k: v for k, v in vars(options).items() if k.split(".")[0] in Settings.model_fields}
    return gather_settings(options.config, options.set or [], **named)


def _warn_of_unreadable(sources: Sequence[Source]) -> int:
    return _warn([source.error for source in sources if source.error])


def _warn(problems: Sequence[str]) -> int:
    for problem in problems:
        progress.say(f"Warning: {problem}")
    return PARTLY_FAILED if problems else SUCCESS
