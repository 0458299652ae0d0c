"""A strict check of runs against the graph that was learned from them, and what logs cost.

pm4py is under the AGPL, so it is no dependency. Install it to run the last two tables.
"""

import contextlib
import gzip
import io
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.apart import apart, peak_mb
from benchmarks.data import Data, Row
from procedural import Guide, Source, build, evaluate, read_sources
from procedural.cli.app import main
from procedural.evaluation.tables import percentages

_TASK = "a process"
_NOISE_THRESHOLDS = (0.0, 0.1, 0.2, 0.4)


def audit(data: Data) -> Iterator[Row]:
    folder = data.folder.parent / "cases" / "operations"
    gold = json.loads((folder / "gold.json").read_text(encoding="utf-8"))
    for name in ("log.csv", "lists.jsonl"):
        runs = read_sources(folder / name)
        graph = build(runs, task=gold["task"], settings=data.settings())
        faulty = [bool(gold["runs"][run.id]["mistake"]) for run in runs]
        pairs = list(zip(faulty, _flags(Guide(graph), runs), strict=True))
        shares = {
            "faulty runs caught": pairs.count((True, True)) / sum(faulty),
            "sound runs passed": pairs.count((False, False)) / faulty.count(False),
        }
        grouping = {} if graph.from_log else evaluate(graph, folder / "gold.json")
        yield {"runs": name, **percentages(shares), "bcubed_f1": grouping.get("bcubed_f1", "")}


def noisy_logs(data: Data) -> Iterator[Row]:
    for process in ("a12", "a32"):
        sound, noisy = (data.folder / "logs" / f"{process}f0n{n}.xes.gz" for n in ("00", "10"))
        runs = read_sources(noisy)
        faulty = [a.steps != b.steps for a, b in zip(runs, read_sources(sound), strict=True)]
        flags = {"ours": _flags(Guide(build(runs, task=_TASK, settings=data.settings())), runs)}
        flags |= _their_flags(noisy)
        scores = percentages({name: _f1(faulty, own) for name, own in flags.items()})
        best = max(scores.keys() - {"ours"}, key=lambda name: (scores[name], name))
        yield {
            "log": f"{process}f0n10",
            "ours": scores["ours"],
            "pm4py": scores[best],
            "its miner": best,
        }


def log_cost(data: Data) -> Iterator[Row]:
    text = gzip.decompress((data.folder / "logs" / "helpdesk.xes.gz").read_bytes()).decode()
    begin, end = text.index("<trace>"), text.rindex("</log>")
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            cases = (re.sub('"Case ', f'"Case {n} ', text[begin:end]) for n in range(copies))
            whole = text[:begin] + "".join(cases) + text[end:]
            Path(log := f"{folder}/log.xes.gz").write_bytes(gzip.compress(whole.encode(), 1))
            commands = {
                "graph": [
                    "graph",
                    log,
                    f"--task={_TASK}",
                    f"--out={folder}",
                    f"--cache={data.cache}",
                ],
                "check": ["check", folder, log, "--strict", "--json"],
            }
            for name, arguments in commands.items():
                ours, theirs = apart(_ours, arguments), apart(_theirs, log, name == "check")
                yield {
                    "cases": whole.count("<trace>"),
                    "command": name,
                    "seconds": round(ours[0], 1),
                    "time, to pm4py's": round(ours[0] / theirs[0], 2),
                    "peak MB": ours[1],
                    "memory, to pm4py's": round(ours[1] / theirs[1], 2),
                }


def _flags(guide: Guide, runs: Sequence[Source]) -> list[bool]:
    lines = ([step.gist for step in run.steps or ()] for run in runs)
    return [not guide.check(own, strict=True, exact=guide.graph.from_log).ok for own in lines]


def _their_flags(file: Path) -> dict[str, list[bool]]:
    pm4py = import_module("pm4py")
    log = pm4py.read_xes(str(file), return_legacy_log_object=True)
    nets = {
        f"inductive, {n}": pm4py.discover_petri_net_inductive(log, noise_threshold=n)
        for n in _NOISE_THRESHOLDS
    }
    nets["alpha"] = pm4py.discover_petri_net_alpha(log)
    for n in (0.5, 0.9, 0.99):
        nets[f"heuristics, {n}"] = pm4py.discover_petri_net_heuristics(log, dependency_threshold=n)
    replays = {
        name: pm4py.conformance_diagnostics_token_based_replay(log, *net)
        for name, net in nets.items()
    }
    flags = {name: [not case["trace_is_fit"] for case in own] for name, own in replays.items()}
    for n in (0.02, 0.05, 0.1):
        skeleton = pm4py.discover_log_skeleton(log, noise_threshold=n)
        cases = pm4py.conformance_log_skeleton(log, skeleton)
        flags[f"log skeleton, {n}"] = [not case["is_fit"] for case in cases]
    return flags


def _f1(truth: Sequence[bool], flags: Sequence[bool]) -> float:
    return 2 * sum(a and b for a, b in zip(truth, flags, strict=True)) / (sum(truth) + sum(flags))


def _ours(arguments: list[str]) -> tuple[float, int]:
    for module in ("pipeline.building", "export.files", "cli.check"):
        import_module(f"procedural.{module}")
    cases = [Source.model_validate({"id": id, "steps": ["a", "b"], "logged": True}) for id in "xyz"]
    build(cases, task=_TASK)  # It loads the compiled sampler, which is part of the start.
    return _timed(lambda: main(arguments))


def _theirs(file: str, replays: bool) -> tuple[float, int]:
    """A replay is not charged for the discovery of its net."""
    pm4py, found = import_module("pm4py"), dict[str, Any]()
    reading, _ = _timed(lambda: found.update(log=pm4py.read_xes(file)))
    work, peak = _timed(
        lambda: found.update(
            net=pm4py.discover_petri_net_inductive(found["log"], noise_threshold=0.2)
        )
    )
    if replays:
        work, peak = _timed(
            lambda: pm4py.conformance_diagnostics_token_based_replay(found["log"], *found["net"])
        )
    return reading + work, peak


def _timed(job: Callable[[], object]) -> tuple[float, int]:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        job()
    return time.perf_counter() - start, peak_mb()
