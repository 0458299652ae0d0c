"""The commands and their options."""

import argparse

from procedural.cli.options import (
    LISTS,
    MODEL,
    SOURCES,
    Commands,
    add_command,
    add_listening,
    add_models,
    add_settings,
    count,
    share,
)
from procedural.cli.use_arguments import add_edit, add_export, add_questions, add_serve


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        "procedural", description="Learn a task's key steps, and what must come before what."
    )
    commands = whole.add_subparsers(dest="command", required=True, metavar="COMMAND")

    graph = add_command(commands, "graph", "build one task's graph, with its evidence")
    add = graph.add_argument
    add("inputs", nargs="+", metavar="INPUT", help=SOURCES)
    add("--out", required=True, metavar="DIR", help="where graph.json and graph.html go")
    add("--task", metavar="TEXT", help="what is being done, unless the records name it")
    add("--steps", metavar="FILE", help="the key steps, one a line, if they are known")
    add("--previous", metavar="GRAPH", help="an earlier graph of the task, whose step ids are kept")
    add("--edits", metavar="FILE", help="corrections to apply, if not the edits.yaml in --out")

    batch = add_command(commands, "batch", "build the graphs of many tasks, on Ray")
    add = batch.add_argument
    add("inputs", nargs="+", metavar="INPUT", help=SOURCES)
    add("--out", required=True, metavar="DIR", help="where the graphs, manifest and cache go")
    add("--task", metavar="TEXT", help="for sources that name none, in place of their folder")
    add("--group", action="store_true", help="take titles that are alike as one task")
    add("--dry-run", action="store_true", help="only list the tasks and count their sources")
    add("--steps", metavar="DIR", help="a TASK-SLUG.txt for each task whose key steps are known")
    add("--previous", metavar="DIR", help="an earlier batch, whose step ids are kept")
    add("--edits", metavar="DIR", help="where each TASK-SLUG/edits.yaml is, if not in --out")
    add("--workers", type=count, metavar="N", help="at most so many at once")
    for command in (graph, batch):
        add = command.add_argument
        add("--preset", metavar="NAME", help="default, or paper for the 2023 method")
        add(
            "--add-steps", action="store_const", const=True, help="discover more than --steps gives"
        )
        add("--model", metavar="DIR", help=f"{MODEL}, to judge relevance and order")
        add_models(command)

    read = add_command(commands, "read", "print each source as it was understood, as JSON Lines")
    read.add_argument("inputs", nargs="+", metavar="INPUT", help=SOURCES)
    read.add_argument("--cache", metavar="DIR", help="where transcripts of audio are kept")
    add_listening(read)
    add_settings(read)

    for add_group in (add_questions, add_edit, add_export, add_serve):
        add_group(commands)
    _add_training(commands)
    _add_predictions(commands)
    evaluate = add_command(commands, "evaluate", "score graphs, methods or a step model")
    _add_evaluations(evaluate.add_subparsers(dest="subject", required=True, metavar="SUBJECT"))

    doctor = add_command(commands, "doctor", "check the solver, models, storage, GPU and cluster")
    doctor.add_argument("--out", metavar="DIR", help="a folder or URL that results will go to")
    doctor.add_argument("--model", metavar="DIR", help=MODEL)
    doctor.add_argument("--solver", dest="ordering.solver", metavar="NAME", help="if not GLPK")
    add_models(doctor)
    return whole


def _add_training(commands: Commands) -> None:
    train = add_command(
        commands, "train", "train a model of step relevance and order, on Ray Train"
    )
    train.add_argument("--workers", type=count, default=1, metavar="N", help="to train together")
    tune = add_command(commands, "tune", "search for that model's best settings, on Ray Tune")
    tune.add_argument("--workers", type=count, default=1, metavar="N", help="trials at once")
    tune.add_argument("--trials", type=count, default=8, metavar="N", help="settings to try (8)")
    for command in (train, tune):
        add = command.add_argument
        add("inputs", nargs="+", metavar="TRAIN", help=LISTS)
        add("--out", required=True, metavar="DIR", help="where the model goes")
        add("--validation", metavar="FILE", help="without it, TRAIN is split 80/10/10")
        add("--checkpoints", metavar="DIR", help="where they are kept, if not under --out")
        add("--preset", metavar="NAME", help="default, or paper for the 2019 LSTMs")
        add("--explanation", dest="training.explanation", metavar="MODE", help="full, bag or none")
        add("--vectors", dest="training.vectors", metavar="FILE", help="GloVe's or spaCy's")
        add("--start-from", dest="training.start_from", metavar="DIR", help="a model to refine")
        add("--epochs", dest="training.epochs", metavar="N", help="passes over the data")
        add("--encoder", metavar="MODEL", help="the sentence encoder to start from")
        add_settings(command)


def _add_predictions(commands: Commands) -> None:
    relevance = add_command(commands, "relevance", "print how likely each step is of its task")
    order = add_command(commands, "order", "print the likeliest partial order of each list")
    for command in (relevance, order):
        _add_question(command)
        command.add_argument("--out", metavar="FILE", help="write there, and do not print")
    add = order.add_argument
    add(
        "--ambiguous",
        type=share,
        default=0.0,
        metavar="SHARE",
        help="of pairs to leave undecided: from 0 to 1, or auto for those that the model doubts",
    )
    add("--solver", dest="ordering.solver", metavar="NAME", help="a Pyomo solver, if not GLPK")
    add("--time-limit", dest="ordering.time_limit_s", metavar="SECONDS", help="for each list (10)")
    add("--workers", type=count, metavar="N", help="on Ray; 1 starts no Ray")


def _add_question(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("inputs", nargs="+", metavar="FILE", help=LISTS)
    add("--model", required=True, metavar="DIR", help=MODEL)
    add("--task", default="", metavar="TEXT", help="for the records that name none")
    add_settings(command)


def _add_evaluations(subjects: Commands) -> None:
    graphs = add_command(subjects, "graphs", "score graphs, ours or another system's")
    graphs.add_argument("files", nargs="+", metavar="REFERENCE GRAPH", help="pairs of JSON files")

    methods = add_command(subjects, "methods", "run and score the 2023 paper's comparisons")
    add = methods.add_argument
    add("reference", metavar="REFERENCE", help="a JSON file")
    add("inputs", nargs="+", metavar="INPUT", help=SOURCES)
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
        add_models(subject, builds=subject is methods)

    model = add_command(subjects, "model", "score a step model, and write a report with pictures")
    _add_question(model)
    add = model.add_argument
    add("--out", metavar="DIR", help="where the report goes; without it, only the figures print")
    add(
        "--split", choices=["validation", "test"], help="only this part of the file it learned from"
    )
    add("--json", action="store_true", help="print JSON, not a table")
