"""The exports that a person or an agent follows, each read by a reader that is not ours."""

import io

import extruct
import mammoth
import pytest
import skills_ref
from graphs import ANNOTATED, CANDLE, ODD, ODD_LABELS, TWO_WAYS, graph_of, graphs
from hypothesis import given
from lxml import html
from markdown_it import MarkdownIt

from procedural import InputError, TaskGraph, export_graph
from procedural.cli.app import main
from procedural.graph.methods import methods_of


def as_html(graph, format, **options):
    exported = export_graph(graph, format, **options)
    if format == "docx":
        styles = "p[style-name='List Number'] => ol > li:fresh"
        return html.fromstring(mammoth.convert(io.BytesIO(exported), style_map=styles).value)
    return html.fromstring(MarkdownIt().render(exported.split("\n---\n")[-1]))


def as_howto(graph, **options):
    page = f'<script type="application/ld+json">{export_graph(graph, "howto", **options)}</script>'
    [item] = extruct.extract(page, syntaxes=["json-ld"])["json-ld"]
    return item


def text_of(graph, format, **options):
    if format == "howto":
        return str(as_howto(graph, **options))
    return as_html(graph, format, **options).text_content()


GUIDES = pytest.mark.parametrize("format", ["markdown", "docx", "howto", "skill"])


@GUIDES
def test_a_guide_has_one_method_and_names_the_others_unless_one_is_chosen(format):
    def has(method, *parts):
        return [part in text_of(TWO_WAYS, format, method=method) for part in parts]

    assert has(None, "Steep", "Press", "one of 2 methods") == [True, False, True]
    assert has("GRIND", "Steep", "Press", "one of 2 methods") == [False, True, False]
    assert has("all", "Steep", "Press") == [True, True]


@GUIDES
def test_a_guide_keeps_its_warnings_even_without_its_quotes(format):
    parts = ["never soak them", "<b>hot</b>", "tray", "peat or coir", "Sow <i>", "is a draft"]
    quoted, plain = text_of(ANNOTATED, format), text_of(ANNOTATED, format, quotes=False)
    assert all(part in quoted and part in plain for part in [*parts, "in either order"])
    assert all(part in quoted and part not in plain for part in ["a says fill", "a at 0:11"])


@pytest.mark.parametrize("format", ["markdown", "docx", "skill"])
def test_labels_stay_text_and_quotes_link_to_their_second(format):
    items = [item.text_content() for item in as_html(ODD, format).iter("li")]
    assert [item.removeprefix("[ ] ") for item in items] == ODD_LABELS
    assert "https://www.youtube.com/watch?v=a&t=68s" in as_html(CANDLE, format).xpath("//a/@href")


@pytest.mark.parametrize("format", ["markdown", "docx", "skill"])
def test_the_label_that_a_loop_goes_back_to_stays_text(format):
    label = "Test <b>it</b> *well* [a](b)"
    steps = graph_of([{"id": "test", "label": label}, {"id": "fix", "requires": [["test"]]}])
    loop = {"steps": ["test", "fix"], "returns": [["fix", "test"]], "support": 3}
    graph = TaskGraph.model_validate(dict(steps) | {"loops": [loop]})
    assert f"go back to “{label}”" in text_of(graph, format)


def test_a_howto_has_sections_steps_and_tools():
    item = as_howto(ANNOTATED)
    assert (item["@type"], item["tool"]) == ("HowTo", [{"@type": "HowToTool", "name": "tray"}])
    assert [[step["position"] for step in part["itemListElement"]] for part in item["step"]] == [
        [1, 2],
        [3, 4, 5],
    ]
    assert [step["name"] for step in as_howto(ODD)["step"]] == ODD_LABELS


@pytest.mark.parametrize("task", ["Purée: a --- soup", "</title><b>", "泡茶", "long " * 400])
def test_a_skill_is_valid_whatever_its_task_is_called(tmp_path, task):
    text = export_graph(graph_of([{"id": "stir"}], task=task), "skill")
    (folder := tmp_path / text.splitlines()[1].removeprefix("name: ")).mkdir()
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    assert skills_ref.validate(folder) == []


@GUIDES
def test_a_graph_with_no_step_left_is_still_a_guide(format):
    assert "a task" in text_of(graph_of([]), format)


@given(graphs())
def test_every_step_is_in_a_method(graph):
    listed = {id for method in methods_of(graph) for id in method.steps}
    assert listed == {step.id for step in graph.steps}


def test_the_command_writes_a_word_file_and_refuses_what_cannot_be(tmp_path):
    TWO_WAYS.save(tmp_path / "graph.json")
    options = ["--format=docx", "--method=all", "--no-quotes", f"--out={tmp_path}/guide.docx"]
    assert main(["export", str(tmp_path), *options]) == 0
    with (tmp_path / "guide.docx").open("rb") as file:
        assert "Method: Grind" in mammoth.extract_raw_text(file).value
    with pytest.raises(InputError, match="Choose from boil, grind"):
        export_graph(TWO_WAYS, "markdown", method="stew")
    with pytest.raises(InputError, match="whole graph"):
        export_graph(TWO_WAYS, "dot", method="boil")
