import json
from pathlib import Path

import pytest
from graphs import ANNOTATED

from procedural import InputError, TaskGraph

STORED = Path(__file__).parent / "stored" / "graph-format-1.json"


def test_format_1_opens_whole(tmp_path):
    graph = TaskGraph.load(STORED)
    graph.save(tmp_path / "graph.json")
    assert json.loads((tmp_path / "graph.json").read_bytes()) == json.loads(STORED.read_bytes())
    assert TaskGraph.load(tmp_path) == graph


def test_methods_supplies_and_drafts_are_stored(tmp_path):
    ANNOTATED.save(tmp_path / "graph.json")
    assert TaskGraph.load(tmp_path) == ANNOTATED
    assert json.loads(ANNOTATED.to_bytes())["methods"][0].keys() == {"id", "label", "steps"}


def test_keys_that_a_user_added_survive(tmp_path):
    content = json.loads(STORED.read_bytes())
    for place in (content, content["steps"][0], content["sources"][0]["mentions"][0]):
        place["checked"] = True
    (tmp_path / "graph.json").write_text(json.dumps(content))
    TaskGraph.load(tmp_path).save(tmp_path / "graph.json")
    assert json.loads((tmp_path / "graph.json").read_bytes()) == content


def test_networkx_keeps_the_evidence():
    graph = TaskGraph.load(STORED).to_networkx()
    assert graph.edges["match", "light"] == {"confidence": 0.9, "agree": 4, "disagree": 1}
    assert graph.nodes["light"]["requires"] == (("trim", "match"), ("trim", "lighter"))


def make_cycle(content):
    content["steps"][0]["requires"] = [["light"]]
    content["edges"].append(content["edges"][0] | {"from": "light", "to": "trim"})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content.update(format=2), "newer format 2"),
        (lambda content: content.pop("steps"), "steps: Field required"),
        (lambda content: content["steps"].pop(0), "no step has the id 'trim'"),
        (lambda content: content["steps"].append(content["steps"][0]), "two steps"),
        (lambda content: content["edges"].pop(), "edges and the preconditions disagree"),
        (make_cycle, "cycle"),
    ],
)
def test_a_bad_graph_names_its_fault(tmp_path, damage, cause):
    content = json.loads(STORED.read_bytes())
    damage(content)
    (tmp_path / "graph.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=cause):
        TaskGraph.load(tmp_path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "graph.json").write_text("earlier")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        TaskGraph.load(STORED).save(tmp_path / "graph.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("graph.json", "earlier")
    ]
