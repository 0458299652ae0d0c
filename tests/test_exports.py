"""Each export, read by a real reader of its format."""

import csv
import io
import json
from xml.etree import ElementTree

import networkx as nx
import pygraphviz
import pytest
from graphs import ANNOTATED, CANDLE, ODD, ODD_LABELS, SEEDS, graph_of, graphs
from hypothesis import given
from programs import from_npm
from pyperplan.planner import SEARCHES, search_plan

from procedural import Guide, export_graph
from procedural.cli.app import main
from procedural.export.formats import FORMATS

SVG = "{http://www.w3.org/2000/svg}"


def solved(graph, folder):
    for name in ("pddl", "pddl-problem"):
        (folder / name).write_text(export_graph(graph, name), encoding="utf-8")
    plan = search_plan(folder / "pddl", folder / "pddl-problem", SEARCHES["bfs"], None)
    return [action.name.strip("() ").removeprefix("do-").partition("_")[0] for action in plan]


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"csv", "docx", "pddl-problem"}))
def test_an_export_says_that_it_is_a_draft_only_if_it_is_one(format):
    assert "draft" in export_graph(ANNOTATED, format).lower()
    assert "draft" not in export_graph(SEEDS, format).lower()


def test_mermaid_draws_the_labels_and_the_gates(browser):
    page = browser.new_page()
    page.add_script_tag(path=from_npm("mermaid/dist/mermaid.min.js"))
    render = "async text => { document.body.innerHTML = (await mermaid.render('g', text)).svg }"
    page.evaluate(render, export_graph(ODD, "mermaid"))
    unwrapped = [text.replace(" ", "") for text in page.locator(".node").all_text_contents()]
    assert unwrapped == [label.replace(" ", "") for label in ODD_LABELS]
    page.evaluate(render, export_graph(SEEDS, "mermaid"))
    assert {"OR", "AND", "Sow the seeds"} <= set(page.locator(".node").all_text_contents())
    page.evaluate(render, export_graph(ANNOTATED, "mermaid"))
    assert '"more"' in page.locator(".node").last.text_content()


def test_graphviz_draws_the_labels_and_the_gates():
    def drawn(graph):
        svg = pygraphviz.AGraph(string=export_graph(graph, "dot")).draw(format="svg", prog="dot")
        nodes = ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='node']/{SVG}text")
        return sorted(node.text for node in nodes)

    assert drawn(ODD) == sorted(ODD_LABELS)
    assert drawn(CANDLE)[:2] == ["AND", "AND"] and "OR" in drawn(CANDLE)


def test_svg_holds_the_labels_as_text():
    labels = ElementTree.fromstring(export_graph(ODD, "svg")).iterfind(".//*[@class='label']")
    assert ["".join(label.itertext()) for label in labels] == ODD_LABELS


def test_graphml_keeps_the_or_in_an_attribute():
    network = nx.parse_graphml(export_graph(SEEDS, "graphml"))
    assert json.loads(network.nodes["sow"]["requires"]) == [["fill", "soak"], ["fill", "nick"]]
    assert network.edges["tag", "cover"]["kind"] == "after"
    odd = nx.parse_graphml(export_graph(ODD, "graphml"))
    assert [label for _, label in odd.nodes(data="label")] == ODD_LABELS


def test_csv_has_a_row_a_mention_and_no_formula():
    rows = list(csv.DictReader(io.StringIO(export_graph(ODD, "csv"), newline="")))
    assert [row["label"] for row in rows] == [x.replace("=1+1", "'=1+1") for x in ODD_LABELS]
    assert {row["link"] for row in rows} == {""}


def test_a_planner_solves_the_pddl_by_one_method(tmp_path):
    plan = solved(SEEDS, tmp_path)
    assert len(plan) == 4 and Guide(SEEDS).check(plan).ok
    assert len(solved(ODD, tmp_path)) == len(ODD_LABELS)
    assert all(f"; {label}\n" in export_graph(ODD, "pddl") for label in ODD_LABELS)


@given(graphs())
def test_any_plan_of_the_planner_passes_check(tmp_path_factory, graph):
    assert Guide(graph).check(solved(graph, tmp_path_factory.mktemp("pddl"))).ok


@pytest.mark.parametrize("format", ["svg", "graphml"])
def test_a_control_character_does_not_break_xml(format):
    text = export_graph(graph_of([{"id": "a", "label": "one\x0b\ntwo"}]), format)
    assert "one two" in "".join(ElementTree.fromstring(text).itertext())


def test_the_command_says_where_a_format_cannot_say_or(tmp_path, capsys):
    SEEDS.save(tmp_path / "graph.json")
    for format, warns in {"GraphML": True, "markdown": True, "dot": False}.items():
        assert main(["export", str(tmp_path), "--format", format]) == 0
        printed = capsys.readouterr()
        assert (printed.out, "cannot say" in printed.err) == (export_graph(SEEDS, format), warns)
    assert main(["export", str(tmp_path), "--format", "pdf"]) == 2
