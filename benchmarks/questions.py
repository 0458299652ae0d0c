"""How well `check` flags mistakes, and how well people's own words are matched to steps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.data import Data, Row
from procedural import Guide, Source, TaskGraph, build
from procedural.backends.models import Models
from procedural.evaluation.outline import Outline
from procedural.evaluation.references import Grouping
from procedural.evaluation.tables import percentages
from procedural.query.step_names import StepNames, lazy_encoder, lazy_llm

Flag = tuple[str, str]  # A run and a step.
HeldOut = tuple[TaskGraph, dict[str, set[str]], list[tuple[str, str]]]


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
    encode, held = lazy_encoder(Models(data.settings())), list(held_out_lines(data))
    yield {"known": "wordings"} | _outcomes(held, lambda graph: StepNames(graph, encode))
    yield {"known": "labels"} | _outcomes(held, lambda graph: StepNames(_bare(graph), encode))


def matching_llm(data: Data) -> Iterator[Row]:
    models = Models(data.settings(**data.thorough, match_with="llm"))
    names = partial(StepNames, encode=lazy_encoder(models), llm=lazy_llm(models))
    yield {"graphs": "thorough"} | _outcomes(held_out_lines(data, **data.thorough), names)


def matching_weights(data: Data) -> Iterator[Row]:
    encode, tables, right = lazy_encoder(Models(data.settings())), [], []
    for graph, meanings, lines in held_out_lines(data):
        for names in (StepNames(graph, encode), StepNames(_bare(graph), encode)):
            tables.append(names.matcher.measures([names.as_order(words) for words, _ in lines]))
            right += [meant in meanings[step.id] for _, meant in lines for step in graph.steps]
    columns = [np.concatenate([own[name] for own in tables], axis=None) for name in tables[0]]
    model = LogisticRegression(C=10, max_iter=1000).fit(np.transpose(columns), right)
    weights = zip([*tables[0], "intercept"], [*model.coef_[0], *model.intercept_], strict=True)
    yield {name: f"{weight:.1f}" for name, weight in weights}


def _bare(graph: TaskGraph) -> TaskGraph:
    """As a graph of transcripts is: its steps have no wordings but their labels."""
    return graph.model_copy(update={"sources": ()})


def _outcomes(held: Iterable[HeldOut], names: Callable[[TaskGraph], StepNames]) -> Row:
    outcomes = Counter(dict.fromkeys(["right", "wrong", "doubt, right one offered", "doubt"], 0))
    lacking = 0
    for graph, meanings, lines in held:
        matches = names(graph).match([words for words, _ in lines])
        for match, (_, meant) in zip(matches, lines, strict=True):
            lacking += not any(meant in own for own in meanings.values())
            if match.step:
                outcomes["right" if meant in meanings[match.step] else "wrong"] += 1
            else:
                offered = any(meant in meanings[one.id] for one in match.candidates)
                outcomes["doubt, right one offered" if offered else "doubt"] += 1
    counts = {**outcomes, "of no step in the graph": lacking}
    return dict(percentages({name: count / outcomes.total() for name, count in counts.items()}))


def held_out_lines(data: Data, **settings: Any) -> Iterator[HeldOut]:
    """A graph of half the lists, what its steps mean, and the other lines with what they mean."""
    for trial in data.trials("descript", "lists.jsonl", **settings):
        assert isinstance(trial.reference, Grouping)
        gold, graph = trial.reference.clusters, build(trial.sources[::2], settings=trial.settings)
        counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        for source in graph.sources:
            for mention, meant in zip(source.mentions, gold[source.id], strict=True):
                counts[mention.step][meant] += 1
        meanings = {step.id: {m for m, _ in counts[step.id].most_common(1)} for step in graph.steps}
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
