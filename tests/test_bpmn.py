"""The BPMN export: valid, opened by bpmn-js, and with just the runs that the graph allows."""

from collections import Counter

import pytest
from graphs import ODD, ODD_LABELS, SEEDS, TWO_WAYS, graph_of, graphs
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from programs import from_npm

from procedural import Guide, TaskGraph, export_graph

_REWORKED = graph_of(
    [
        {"id": "log"},
        {"id": "verify", "requires": [["log"]]},
        {"id": "match", "requires": [["log"]], "alternatives": ["approve"]},
        {"id": "approve", "requires": [["log"]], "alternatives": ["match"]},
        {"id": "fix", "requires": [["match"], ["approve"]], "optional": True},
        {"id": "pay", "requires": [["verify", "match"], ["verify", "approve"]], "after": ["fix"]},
    ]
)
_LOOP = {"steps": ["match", "approve", "fix"], "rework": ["fix"], "support": 3}
REWORKED = TaskGraph.model_validate(
    dict(_REWORKED) | {"loops": [_LOOP | {"returns": [["fix", "match"], ["fix", "approve"]]}]}
)


def played(graph, choose):
    """The tasks of one game of tokens, which must end with no token left."""
    process = etree.fromstring(export_graph(graph, "bpmn").encode()).find("{*}process")
    nodes = [node for node in process if node.find("{*}incoming") is not None]
    tokens, run = Counter([process.findtext("{*}startEvent/{*}outgoing")]), []

    def flows(node, side):
        return [flow.text for flow in node.iterfind(f"{{*}}{side}")]

    def can_fire(node):
        return (all if "parallel" in node.tag else any)(tokens[f] for f in flows(node, "incoming"))

    while ready := list(filter(can_fire, nodes)):
        node = choose(ready)
        tokens -= Counter(flows(node, "incoming"))
        out = flows(node, "outgoing")
        tokens.update([choose(out)] if "exclusive" in node.tag else out)
        run += [node.get("name")] * node.tag.endswith("task")
    assert not tokens and node.tag.endswith("endEvent")
    return run


without_or = graphs().filter(lambda graph: all(len(step.requires) < 2 for step in graph.steps))


@given(st.sampled_from([SEEDS, TWO_WAYS, REWORKED]) | without_or, st.randoms(use_true_random=True))
def test_any_way_through_the_process_passes_a_strict_check(graph, rng):
    assert Guide(graph).check(played(graph, rng.choice), strict=True).ok


@pytest.mark.parametrize("graph", [ODD, SEEDS, REWORKED, graph_of([])])
def test_it_is_valid_against_the_schema(graph):
    schema = etree.XMLSchema(file=from_npm("bpmn-moddle/resources/bpmn/xsd/BPMN20.xsd"))
    schema.assertValid(etree.fromstring(export_graph(graph, "bpmn").encode()))


def test_bpmn_js_opens_it_without_a_warning(browser):
    page = browser.new_page()
    page.add_script_tag(path=from_npm("bpmn-js/dist/bpmn-viewer.production.min.js"))
    opened = """async xml => {
        const viewer = new BpmnJS({container: document.body});
        const {warnings} = await viewer.importXML(xml);
        const drawn = viewer.get("elementRegistry").filter((one) => one.type !== "label");
        return [warnings.length, drawn.map((one) => [one.type, one.businessObject.name])];
    }"""
    warnings, drawn = page.evaluate(opened, export_graph(ODD, "bpmn"))
    assert (warnings, [name for kind, name in drawn if kind == "bpmn:Task"]) == (0, ODD_LABELS)
    warnings, drawn = page.evaluate(opened, export_graph(REWORKED, "bpmn"))
    assert not warnings and drawn.count(["bpmn:SequenceFlow", "again"]) == 2
    assert drawn.count(["bpmn:ParallelGateway", None]) == 2
