import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
from graphs import ANNOTATED, SEEDS, STORED, graphs
from hypothesis import given
from hypothesis import strategies as st
from samples import COUNTER, LABEL, STEPS, TAPE, WEIGH, orders, parcel_order, step_lists

from procedural import Guide, InputError, Settings, Source, TaskGraph, build
from procedural.backends.models import Models
from procedural.cli.app import main
from procedural.editing.apply import apply_edits, as_kept
from procedural.editing.edits import parse_edit
from procedural.editing.file import read_edits, with_edits, without_last_edit
from procedural.editing.store import Store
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


def warnings(graph):
    return {s.id: [w.quote for w in s.warnings] for s in graph.steps if s.warnings}


def test_warnings_are_added_and_removed_and_outlive_their_step():
    graph = edited(ANNOTATED, {"warn": "sow", "text": "Wear gloves"}, {"drop": "soak"})
    assert warnings(graph) == {"sow": ["Wear gloves", "never soak them in hot water"]}
    assert "hot water" in graph.edits[-1].note
    assert warnings(edited(graph, {"unwarn": "sow", "words": "HOT"})) == {"sow": ["Wear gloves"]}
    assert "Several" in edited(graph, {"unwarn": "sow", "words": "e"}).edits[-1].note


def test_a_quote_is_moved_or_removed_and_the_counts_follow():
    graph = edited(
        SEEDS, {"move": "tag", "source": "a", "onto": "nick"}, {"unquote": "sow", "source": "c"}
    )
    assert [steps(graph)[id].support for id in ("tag", "nick", "sow")] == [0, 2, 2]
    assert {edge.disagree for edge in graph.edges if edge.later == "sow"} == {0, 1}
    assert [m.step for m in graph.sources[2].mentions] == ["soak", "fill", "cover"]
    assert not edited(SEEDS, {"unquote": "sow", "source": "c", "words": "x"}).edits[0].applied


def test_an_approval_ends_a_draft_but_not_that_of_another_graph():
    kept = as_kept(parse_edit({"approve": "now"}), ANNOTATED, ENCODE)
    approved = apply_edits(ANNOTATED, [kept], ENCODE)
    assert (approved.draft, approved.notes) == ((), ())
    assert apply_edits(edited(ANNOTATED, {"drop": "tag"}), [kept], ENCODE).draft


def test_a_wording_holds_in_a_build_and_in_questions(tmp_path, configure):
    (file := tmp_path / "edits.yaml").write_text(f"- wording: Do the thing\n  means: {WEIGH}")
    other = [step.replace(WEIGH, "do the thing") for step in STEPS]
    graph = build(step_lists(*[STEPS] * 4, *[other] * 4), settings=configure(), edits=file)
    assert orders(graph) == orders(build(step_lists(*[STEPS] * 8), settings=configure()))
    assert {(step.support, step.optional) for step in graph.steps} == {(8, False)}
    assert [mention.quote for mention in graph.sources[-1].mentions] == other
    guide = Guide(graph.model_copy(update={"sources": ()}), configure(encoder="no/such"))
    assert guide.check(other).ok and guide.next(["Do the thing."]).matches[0].by == "wording"


def test_an_added_step_is_looked_for_in_the_sources(tmp_path, configure):
    (file := tmp_path / "edits.yaml").write_text("- add: Draw a smiley on the box")
    spoken = f"{STEPS[0]}. Now I draw a little smiley on the box. {STEPS[1]}. {STEPS[2]}."
    sources = [
        *step_lists(*[STEPS] * 6, [*STEPS, "draw smiley on box!"]),
        Source(id="z", text=spoken),
    ]
    settings = configure(summarize={"reword": False})
    graph = build(sources, steps=STEPS, settings=settings, edits=file)
    assert steps(graph)["draw-a-smiley-on-the-box"].support == 2
    assert graph.sources[-1].mentions[1].quote == "Now I draw a little smiley on the box."


def test_edits_made_at_once_are_all_kept_and_can_be_undone(tmp_path):
    SEEDS.save(tmp_path / "graph.json")
    with ThreadPoolExecutor(6) as pool:
        edits = ([parse_edit({"add": f"New {number}"})] for number in range(6))
        list(pool.map(lambda edit: Store(str(tmp_path), None, ENCODE).apply(edit), edits))
    assert len(TaskGraph.load(tmp_path).steps) == len(SEEDS.steps) + 6
    assert [main(["edit", str(tmp_path), "undo"]) for _ in range(7)] == [0] * 6 + [2]
    assert (TaskGraph.load(tmp_path), read_edits(tmp_path / "edits.yaml")) == (SEEDS, [])


def test_a_full_disk_leaves_the_old_files_whole(tmp_path, monkeypatch):
    SEEDS.save(tmp_path / "graph.json")
    assert main(["edit", str(tmp_path), "move", "tag", "a", "sow"]) == 0
    before, room = {file: file.read_bytes() for file in tmp_path.iterdir()}, [True] * 3

    def fills_up(_):
        if not (room and room.pop()):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fills_up)
    assert main(["edit", str(tmp_path), "warn", "sow", "Mind the gap"]) == 1
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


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
    file.write_bytes(with_edits(file, [edit := parse_edit({"add": 'a: "b" #1', "after": "c"})]))
    assert read_edits(file) == [parse_edit({"drop": "no"}), edit]
    assert file.read_text(encoding="utf-8").startswith("# Mine")
    assert without_last_edit(file).decode().splitlines() == ["# Mine", "- Drop: no"]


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
