import json
from pathlib import Path

import pytest
from graphs import graph_of, source_of
from samples import CHAT_MODEL, STEPS, TASK, parcel_order, step_lists, transcript

import procedural
from procedural import build
from procedural.cli.app import main
from procedural.sources.jsonl import as_record

DIAMOND = {"steps": ["a", "b", "c", "d"], "edges": [[0, 1], [0, 2], [1, 3], [2, 3]]}
VIDEOS = {
    "task": TASK,
    "steps": STEPS,
    "spans": {
        f"video-{n:02}": [
            [STEPS.index(step), 10 + 20 * at, 14 + 20 * at]
            for at, step in enumerate(parcel_order(n))
        ]
        for n in range(8)
    },
}


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Runs the command with each dict as a file, and gives its rows or else its error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        named = [f"{at}.json" if isinstance(a, dict) else a for at, a in enumerate(arguments)]
        for name, content in zip(named, arguments, strict=True):
            if isinstance(content, dict):
                Path(name).write_text(json.dumps(content), encoding="utf-8")
        status = main(["evaluate", *named, "--json", "--cache", "cache"])
        printed = capsys.readouterr()
        return printed.err if status == 2 else list(map(json.loads, printed.out.splitlines()))

    return run


def test_edges_count_from_start_to_end_after_reduction(evaluate):
    chain = {"steps": ["a", "b", "c", "d"], "edges": [[0, 1], [1, 2], [2, 3], [0, 3]]}
    found, same, mean = evaluate("graphs", DIAMOND, chain, DIAMOND, DIAMOND)
    # 4 of the chain's 5 edges are among the 6. It is right on half of c's states and 3/4 of d's.
    assert (found["edge_f1"], found["precondition_accuracy"]) == (72.7, 81.2)
    assert (same["edge_f1"], mean["graph"], mean["edge_f1"]) == (100, "mean", 86.4)


def test_an_or_in_the_reference_differs_from_an_and(evaluate):
    either = {"steps": ["a", "b", {"label": "c", "requires": [["a"], ["b"]]}]}
    both = {"nodes": [{"id": id} for id in "abc"], "links": [["a", "c"], ["b", "c"]]}
    [row] = evaluate("graphs", either, both)
    assert (row["edge_f1"], row["precondition_accuracy"]) == (100, 83.3)


def test_steps_in_other_words_are_matched_by_meaning(evaluate):
    true = {"steps": ["Boil the water", "Add the pasta"], "edges": [[0, 1]]}
    found = {"steps": ["Put the pasta in", "Sing", "Bring water to a boil"], "edges": [[2, 0]]}
    [row] = evaluate("graphs", true, found)
    assert (row["steps_found"], row["steps_precision"], row["edge_f1"]) == (100, 66.7, 75)


def test_a_grouping_is_scored_by_bcubed(evaluate):
    mentions = [{"step": step} for step in ("a", "a", None)]
    found = {"steps": ["a"], "edges": [], "sources": [{"id": "s", "mentions": mentions}]}
    [row] = evaluate("graphs", {"clusters": {"s": ["x", "y", "y"]}}, found)
    assert (row["bcubed_precision"], row["bcubed_recall"]) == (66.7, 66.7)


def test_quotes_are_scored_by_where_each_step_is_told(evaluate):
    told = {id: [[0, 0, 5], [1, 10, 15], [2, 20, 25]] for id in "abcd"} | {"stray": []}
    method_of = {"a": 0, "b": 0, "c": 1, "d": 1, "stray": None}
    reference = {"steps": ["x", "y", "z"], "methods": ["m", "n"], "must": [[0, 1], [1, 2]]}
    sources = [source_of(id, "one", "two") | {"method": "m"} for id in "ab"]
    sources += [source_of("c", "two", "one") | {"method": "n"}, source_of("d") | {"method": "n"}]
    steps = [{"id": "one"}, {"id": "two", "requires": [["one"]]}, {"id": "idle"}, {"id": "odd"}]
    graph_of(steps, [*sources, source_of("stray")]).save("graph.json")
    [row] = evaluate("graphs", reference | {"told": told, "method_of": method_of}, ".")
    assert row == {
        "graph": ".",
        "step_f1": 57.1,
        "steps_found": 66.7,
        "steps_precision": 50,
        "duplicates": 0,
        "quote_precision": 66.7,
        "quote_recall": 50,
        "order_precision": 100,
        "must_recall": 33.3,
        "screen_accuracy": 80,
        "method_ari": 100,
    }


def test_discovered_steps_are_matched_by_their_times(evaluate, served):
    build(map(transcript, range(8)), settings=served()).save("graph.json")
    wrong_names = VIDEOS | {"steps": list("vwxyz")}
    [row] = evaluate("graphs", wrong_names, ".")
    assert [row[name] for name in ("steps_found", "order_recall", "moment_f1")] == [100] * 3


def test_every_method_of_the_paper_runs_beside_the_default(evaluate, server):
    records = (json.dumps(as_record(transcript(n))) for n in range(8))
    Path("in.jsonl").write_text("\n".join(records))
    models = [
        "--llm",
        "scripted",
        "--llm-url",
        server.url,
        "--effort=normal",
        "--ranker",
        CHAT_MODEL,
    ]
    rows = {row["method"]: row for row in evaluate("methods", VIDEOS, "in.jsonl", *models)}
    assert list(rows) == [
        *("sentences", "verb-phrases", "summaries", "paper", "true-sequences", "default")
    ]
    assert rows["default"]["edge_f1"] == rows["summaries"]["moment_f1"] == 100
    # The tagger takes most bare imperatives, such as "Seal", for nouns.
    assert 0 < rows.pop("verb-phrases")["order_recall"] < 100
    assert all(row["order_recall"] == 100 for row in rows.values())


def test_a_method_without_cliques_does_not_stop_the_others(evaluate, server):
    records = (json.dumps(as_record(transcript(n))) for n in range(5))
    Path("in.jsonl").write_text("\n".join(records))
    options = ["--llm", "scripted", "--llm-url", server.url, "--effort=normal", "--discover"]
    chosen = ["--method", "summaries", "--method", "default"]
    empty, default = evaluate("methods", VIDEOS, "in.jsonl", *options, *chosen)
    assert (empty, default["order_recall"]) == ({"method": "summaries"}, 100)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([DIAMOND], "in pairs"),
        ([DIAMOND, "missing.json"], "missing.json"),
        ([DIAMOND | {"edges": [[0, 1], [1, 0]]}, DIAMOND], "cycle"),
        ([DIAMOND, DIAMOND | {"edges": [["a", "z"]]}], "no step 'z'"),
        ([DIAMOND, {"steps": ["a"]}], 'needs "edges"'),
        ([VIDEOS, DIAMOND], "this one has none"),
    ],
)
def test_a_bad_file_names_its_fault(evaluate, files, cause):
    assert cause in evaluate("graphs", *files)


def test_the_python_call_takes_a_graph_or_its_file(tmp_path, configure):
    graph = build(step_lists(*map(parcel_order, range(6))), settings=configure())
    graph.save(tmp_path / "graph.json")
    reference = tmp_path / "true.json"
    reference.write_text(json.dumps({"steps": STEPS, "edges": [[0, 2], [1, 2], [2, 3], [3, 4]]}))
    perfect = {"edge_f1": 100, "precondition_accuracy": 100}
    assert procedural.evaluate(graph, reference) == procedural.evaluate(tmp_path, reference)
    assert procedural.evaluate(graph, reference) == perfect
