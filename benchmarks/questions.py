"""How well `check` flags mistakes, and how well people's own words are matched to steps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import networkx as nx

from benchmarks.data import Data, Row
from procedural import Guide, Source, TaskGraph, build
from procedural.backends.models import Models
from procedural.evaluation.outline import Outline
from procedural.evaluation.references import Grouping
from procedural.evaluation.tables import percentages
from procedural.query.step_names import StepNames, lazy_encoder

Flag = tuple[str, str]  # A run and a step.


def check(data: Data) -> Iterator[Row]:
    flags: dict[str, set[Flag]] = defaultdict(set)
    clean, faulty = (data.trials("captaincook4d", f"{n}.jsonl") for n in ("clean", "with-errors"))
    for trial, mistakes in zip(clean, faulty, strict=True):
        truth = trial.reference
        assert isinstance(truth, Outline)
        guide = Guide(build(trial.sources, steps=truth.labels, settings=trial.settings))
        true = nx.relabel_nodes(truth.order(), dict(enumerate(truth.labels)))
        for run in mistakes.sources:
            for name, order in {"true": true, "pair counting": _counted(trial.sources)}.items():
                flags[name] |= {(run.id, step) for step in _early(_lines(run), order)}
            flags["check"] |= {(run.id, one.step.label) for one in guide.check(_lines(run)).early}
    wanted = flags.pop("true")
    for name, found in flags.items():
        hits, total = len(found & wanted), len(found) + len(wanted)
        shares = {"precision": hits / len(found), "recall": hits / len(wanted)}
        yield {"flags": name, **percentages(shares | {"F1": 2 * hits / total})}


def matching(data: Data) -> Iterator[Row]:
    outcomes: Counter[str] = Counter()
    encode = lazy_encoder(Models(data.settings()))
    for graph, meanings, lines in held_out_lines(data):
        matches = StepNames(graph, encode).match([words for words, _ in lines])
        for match, (_, meant) in zip(matches, lines, strict=True):
            if match.step:
                outcomes["right" if meant in meanings[match.step] else "wrong"] += 1
            else:
                offered = any(meant in meanings[one.id] for one in match.candidates)
                outcomes["doubt, right one offered" if offered else "doubt"] += 1
    shares = {name: count / outcomes.total() for name, count in outcomes.most_common()}
    yield {"lines": outcomes.total(), **percentages(shares)}


def held_out_lines(
    data: Data,
) -> Iterator[tuple[TaskGraph, dict[str, set[str]], list[tuple[str, str]]]]:
    """A graph of half the lists, what its steps mean, and the other lines with what they mean."""
    for trial in data.trials("descript", "lists.jsonl"):
        assert isinstance(trial.reference, Grouping)
        gold, graph = trial.reference.clusters, build(trial.sources[::2], settings=trial.settings)
        counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        for source in graph.sources:
            for mention, meant in zip(source.mentions, gold[source.id], strict=True):
                counts[mention.step][meant] += 1
        meanings = {step.id: {counts[step.id].most_common(1)[0][0]} for step in graph.steps}
        held = (zip(_lines(one), gold[one.id], strict=True) for one in trial.sources[1::2])
        yield graph, meanings, [line for lines in held for line in lines]


def _counted(sources: Sequence[Source]) -> "nx.DiGraph[str]":
    """The pairs on which the runs never disagree."""
    seen = {pair for one in sources for pair in combinations(dict.fromkeys(_lines(one)), 2)}
    order: nx.DiGraph[str] = nx.DiGraph(pair for pair in seen if pair[::-1] not in seen)
    return nx.transitive_reduction(order) if nx.is_directed_acyclic_graph(order) else order


def _early(run: Sequence[str], order: "nx.DiGraph[str]") -> Iterator[str]:
    for step in set(run) & set(order):
        if not set(order.pred[step]) <= set(run[: run.index(step)]):
            yield step


def _lines(source: Source) -> list[str]:
    return [step.gist for step in source.steps or ()]
