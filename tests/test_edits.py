import json

import networkx as nx
import pytest
from graphs import ANNOTATED, SEEDS, STORED, graphs
from hypothesis import given
from hypothesis import strategies as st
from samples import COUNTER, LABEL, STEPS, TAPE, WEIGH, orders, parcel_order, step_lists

from procedural import Guide, InputError, Settings, TaskGraph, build
from procedural.backends.models import Models
from procedural.cli.app import main
from procedural.editing.apply import apply_edits
from procedural.editing.edits import parse_edit
from procedural.editing.file import append_edit, read_edits
from procedural.query.step_names import lazy_encoder
from procedural.sources.jsonl import as_record

ENCODE = lazy_encoder(Models(Settings()))


def edited(graph, *edits):
    return apply_edits(graph, [parse_edit(edit) for edit in edits], ENCODE)


def steps(graph):
    return {step.id: step for step in graph.steps}


def test_a_stored_file_with_every_kind_applies_and_is_marked_as_the_persons():
    graph = apply_edits(SEEDS, read_edits(STORED / "edits-format-1.yaml"), ENCODE)
    assert all(report.applied for report in graph.edits)
    assert {s.label: (s.requires, s.after, s.by_person) for s in graph.steps} == {
        "Wake the seeds": ((), (), ("merged", "renamed")),
        "Fill the tray with compost": ((("soak",),), (), ()),
        "Drop the seeds in": ((("fill",),), (), ("split",)),
        "Write a name tag": ((("drop-the-seeds-in",),), (), ("required",)),
        "Water well": ((("drop-the-seeds-in",),), (), ("added", "optional")),
        "Cover: loosely": ((("drop-the-seeds-in",),), ("water-well",), ("renamed",)),
    }
    theirs = {(edge.earlier, edge.later) for edge in graph.edges if edge.by_person}
    assert {("soak", "fill"), ("water-well", "cover")} <= theirs
    assert steps(graph)["soak"].support == 3
    assert TaskGraph.model_validate_json(graph.to_bytes()) == graph


def test_methods_follow_the_edits_of_their_steps():
    graph = edited(ANNOTATED, {"drop": "tag"}, {"add": "Water well", "after": "cover"})
    assert [method.steps for method in graph.methods] == [
        ("fill", way, "sow", "cover", "water-well") for way in ("soak", "nick")
    ]
    assert (graph.supplies, graph.draft) == (ANNOTATED.supplies, ANNOTATED.draft)


def test_a_step_after_an_optional_one_waits_for_what_that_one_needs():
    added = steps(edited(SEEDS, {"add": "Push the tag in", "after": "tag"}))["push-the-tag-in"]
    assert (added.requires, added.after) == ((("sow",),), ("tag",))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"require": "cover", "before": "fill"}, 'cycle: "Fill the tray with compost" → "Sow'),
        ({"merge": ["fill", "cover"]}, "cycle"),
        ({"forbid": "fill", "before": "cover"}, "in order through"),
        ({"drop": "Walk the dog"}, 'No step is like "Walk the dog"'),
        ({"rename": "fill", "to": "sow the seeds"}, "already a step"),
        ({"exclude": "z"}, 'No source has the id "z"'),
    ],
)
def test_an_edit_that_cannot_be_made_changes_nothing_and_says_why(edit, reason):
    graph = edited(SEEDS, edit)
    assert not graph.edits[0].applied and reason in graph.edits[0].note
    assert graph.model_copy(update={"edits": ()}) == SEEDS


@given(graphs(), st.data())
def test_after_any_edits_the_task_can_still_be_done(graph, data):
    for number in range(3):
        a, b = (data.draw(st.sampled_from(sorted(steps(graph)))) for _ in "ab")
        choices = [
            {"add": f"New {number}", "after": a, "before": b},
            {"merge": [a, b]},
            {"split": a, "into": [f"First {number}", f"Second {number}"]},
            *({kind: a} for kind in ("optional", "required")),
            *({kind: a, "before": b} for kind in ("require", "forbid")),
        ]
        graph = edited(graph, edit := data.draw(st.sampled_from(choices)))
        if graph.edits[-1].applied and edit.keys() & {"require", "forbid"}:
            assert nx.has_path(graph.to_networkx(), a, b) == ("require" in edit)
    guide = Guide(graph)
    assert guide.check([step.id for step in guide.plan().plan]).ok


@given(graphs().filter(lambda g: all(len(s.requires) < 2 for s in g.steps)), st.data())
def test_dropping_a_step_keeps_the_order_of_the_others(graph, data):
    gone = data.draw(st.sampled_from(graph.steps))
    kept = {pair for pair in orders(graph) if gone.label not in pair}
    assert orders(edited(graph, {"drop": gone.id})) == kept


def test_edits_apply_again_to_a_graph_of_more_sources_in_other_words(tmp_path, configure):
    file = tmp_path / "edits.yaml"
    file.write_text(f"- drop: {WEIGH}\n- optional: {TAPE}\n- exclude: list-00\n- drop: Feed a cat")
    runs = [[s.replace("with tape", "with some tape") for s in parcel_order(n)] for n in range(7)]
    graph = build(step_lists(*runs), settings=configure(), edits=file)
    assert [report.applied for report in graph.edits] == [True, True, True, False]
    assert [step.label for step in graph.steps if step.optional] == ["Seal the lid with some tape"]
    assert len(graph.steps) == 4 and {step.support for step in graph.steps} == {6}
    assert graph.sources[0].reason == "a person excluded it"


def test_the_command_keeps_a_correction_for_the_next_build(tmp_path, capsys):
    lists, out = tmp_path / "lists.jsonl", tmp_path / "out"
    lists.write_text("\n".join(json.dumps(as_record(s)) for s in step_lists(*[STEPS] * 5)))
    rebuild = ["graph", str(lists), f"--out={out}", f"--cache={tmp_path}/cache"]
    assert main(rebuild) == 0
    assert main(["edit", str(out), "rename", "weigh-the-contents", "Weigh it"]) == 0
    assert main(["edit", str(out), "require", COUNTER, LABEL]) == 2
    assert "cycle" in capsys.readouterr().err
    with (out / "edits.yaml").open("a") as file:
        file.write(f"  - optional: {TAPE}  # Some boxes seal themselves.\n")
    assert main(["edit", str(out), "apply"]) == 0
    by_command = (out / "graph.json").read_bytes()
    assert "Weigh it" in (out / "graph.html").read_text(encoding="utf-8")
    assert main(rebuild) == 0
    assert (out / "graph.json").read_bytes() == by_command
    (tmp_path / "other.yaml").write_text("- exclude: nobody")
    assert main([*rebuild, f"--edits={tmp_path}/other.yaml"]) == 1
    assert main(["edit", str(out), "drop", TAPE]) == 2


def test_adding_an_edit_keeps_a_persons_comments_and_any_label_as_text(tmp_path):
    (file := tmp_path / "edits.yaml").write_text("# Mine\r\n- Drop: no\r\n", encoding="utf-16")
    append_edit(file, edit := parse_edit({"add": 'a: "b" #1'}))
    assert read_edits(file) == [parse_edit({"drop": "no"}), edit]
    assert file.read_text(encoding="utf-8").startswith("# Mine")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- dorp: a", "edit 1: it needs exactly one of"),
        ("- drop: a\n  drop: b", "dash may be missing"),
        ("- rename: a", "edit 1: to"),
        ("format: 2\nedits: []", "Upgrade"),
        ("- drop: a: b", "line 1"),
        ("[" * 5000, "not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    (tmp_path / "edits.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_edits(tmp_path / "edits.yaml")
