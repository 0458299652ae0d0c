import json
import subprocess
import sys

import pytest
from graphs import ANNOTATED, CANDLE, SEEDS, TWO_WAYS, graph_of, graphs
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import completion

from procedural import Guide, InputError, UnclearStepError
from procedural.cli.app import main

GUIDE = Guide(SEEDS)


def ids(steps):
    return [step.id for step in steps]


@pytest.mark.parametrize(
    ("done", "ready", "finished"),
    [
        ([], ["fill", "soak", "nick"], False),
        (["soak"], ["fill"], False),
        (["nick", "FILL the tray with compost."], ["sow"], False),
        (["fill", "soak", "sow"], ["tag", "cover"], False),
        (["fill", "soak", "sow", "cover"], [], True),
    ],
)
def test_next_keeps_to_one_method_and_lets_an_optional_step_pass(done, ready, finished):
    reply = GUIDE.next(done)
    assert (ids(reply.next), reply.finished) == (ready, finished)


def test_mixed_methods_are_said_and_are_no_finish():
    reply = Guide(TWO_WAYS).next(["boil", "grind"])
    assert (reply.mixed, reply.finished) == ((("boil", "grind"),), False)
    assert (ids(reply.next), ids(reply.left)) == (["steep"], ["steep", "serve"])
    assert ids(Guide(TWO_WAYS).next(["boil", "grind", "press"]).left) == ["serve"]


def test_next_gives_warnings_and_the_clearest_quotes():
    soak = Guide(ANNOTATED).next().next[1]
    [warning] = soak.warnings
    assert (warning.quote, warning.link) == (
        "never soak them in hot water",
        "https://youtu.be/a?t=11s",
    )
    assert warning.contradicted_by.source == "c"
    assert [quote.source for quote in soak.quotes] == ["a", "c"]


def test_on_request_it_assumes_only_what_must_have_been_done():
    assert ids(GUIDE.next(["sow"]).next)[0] == "fill"
    reply = GUIDE.next(["sow"], assume=True)  # Soaked or nicked? Neither is claimed, or offered.
    assert list(map(ids, (reply.assumed, reply.next, reply.left))) == [
        ["fill"],
        ["tag", "cover"],
        ["cover"],
    ]
    assert ids(Guide(TWO_WAYS).next(["serve", "grind"], assume=True).assumed) == ["press"]
    assert Guide(TWO_WAYS).next(["serve"], assume=True).finished


@pytest.mark.parametrize(
    ("report", "done"),
    [
        ("I filled the tray with compost and soaked the seeds", ["fill", "soak"]),
        ("OK, I've sown the seeds. Then I wrote a name tag!", ["sow", "tag"]),
        ("I soaked the seeds, should I fill the tray?", ["soak"]),
        ("I haven't filled the tray but nicked the seed coats", ["nick"]),
        ("I filled the tray with compost and walked the dog", ["fill"]),
        ("I filled the tray with compost and soil", ["fill"]),
        ("Should I soak the seeds overnight?", []),
        ("Soak the seeds overnight?", []),
        ("I didn't soak the seeds and sow the seeds", []),
        ("I’m going to put the lid on", []),
        ("I still need to sow the seeds", []),
    ],
)
def test_a_report_counts_the_steps_that_it_says_are_done(report, done):
    reply = GUIDE.next([report], skip_unclear=True)
    assert [match.step for match in reply.matches] == done
    assert done or reply.unclear


def test_another_action_on_the_same_thing_is_not_the_step():
    guide = Guide(
        graph_of(
            [{"id": "a", "label": "Verify the address"}, {"id": "b", "label": "Approve the order"}]
        )
    )
    run = ["Change the address", "Update the address", "Reject the order", "Check the address"]
    assert guide.check(run).steps == (None, None, None, "a")


def test_the_command_has_a_served_model_do_the_matching(tmp_path, capsys, server):
    SEEDS.save(tmp_path / "graph.json")
    server.chat = lambda _: completion('{"entries": [{"entry": 1, "steps": [1, 3]}]}')
    assert main(["next", str(tmp_path), "--done=both", "--llm=any", f"--llm-url={server.url}"]) == 0
    assert capsys.readouterr().out.startswith("Sow the seeds")


def test_before_tells_what_is_always_needed_from_what_is_not():
    reply = GUIDE.before("cover")
    found = map(ids, (reply.always, reply.sometimes, reply.if_done))
    assert list(found) == [["fill", "sow"], ["soak", "nick"], ["tag"]]
    assert reply.reasons[0].quotes[0].link == "https://youtu.be/a?t=20s"


def test_optional_steps_are_not_alternatives():
    reply = GUIDE.optional()
    assert (ids(reply.optional), ids(reply.alternatives)) == (["tag"], ["soak", "nick"])


def test_a_plan_takes_the_best_supported_method_unless_another_was_begun():
    assert ids(GUIDE.plan().plan) == ["fill", "soak", "sow", "cover"]
    assert ids(GUIDE.plan("sow", ["nick"]).plan) == ["fill", "sow"]
    with pytest.raises(InputError, match="one method"):
        GUIDE.plan("soak", ["nick"])


def test_check_names_the_edge_and_the_evidence():
    review = GUIDE.check(["soak", "sow", "cover", "tag", "nick"])
    assert [(one.step.id, one.at, one.reasons[0].edge.earlier) for one in review.early] == [
        ("sow", 1, "fill"),
        ("cover", 2, "tag"),
    ]
    assert [one.step.id for one in review.missed] == ["fill"]
    assert [q.quote for q in review.early[0].reasons[0].quotes[:2]] == ["a says fill", "a says sow"]
    assert (review.mixed, review.ok) == ((("nick", "soak"),), False)


def test_an_order_that_is_likelier_habit_than_need_is_no_mistake():
    weak = tuple(edge.model_copy(update={"confidence": 0.3}) for edge in CANDLE.edges)
    review = Guide(CANDLE.model_copy(update={"edges": weak})).check(["match", "light", "trim"])
    assert (review.ok, review.early, [one.step.id for one in review.unusual]) == (
        True,
        (),
        ["light"],
    )


def test_own_words_are_matched_only_beyond_doubt():
    assert GUIDE.before("fill a tray with some compost").matches[0].step == "fill"
    for words in ["the seeds", "take the lid off", "walk the dog", "I did not sow the seeds"]:
        with pytest.raises(UnclearStepError, match=words):
            GUIDE.next([words])
    assert GUIDE.check(["walk the dog"]).steps == (None,)


def test_two_steps_of_one_label_are_a_doubt():
    twins = graph_of([{"id": "a", "label": "Stir"}, {"id": "b", "label": "Stir"}])
    with pytest.raises(UnclearStepError) as raised:
        Guide(twins).next(["Stir"])
    assert ids(raised.value.matches[0].candidates) == ["a", "b"]


@given(graphs(), st.data())
def test_any_run_that_follows_next_passes_check(graph, data):
    guide, done = Guide(graph), []
    while ready := guide.next(done).next:
        done.append(data.draw(st.sampled_from(ids(ready))))
    assert guide.check(done).ok and guide.next(done).finished


@given(graphs(), st.data())
def test_every_step_of_a_plan_is_ready_in_its_turn(graph, data):
    guide, goal = Guide(graph), data.draw(st.sampled_from(ids(graph.steps)))
    plan = ids(guide.plan(goal).plan)
    assert plan[-1] == goal and set(ids(guide.before(goal).always)) <= set(plan)
    assert all(step in ids(guide.next(plan[:at]).next) for at, step in enumerate(plan))


def test_the_commands_give_the_same_answers(tmp_path, capsys):
    SEEDS.save(tmp_path / "graph.json")
    (tmp_path / "monday.txt").write_text("soak\nSow the seeds\nfill\ncover\n")

    def run(command, *options):
        assert main([command, str(tmp_path), *options]) == 0
        return capsys.readouterr().out

    assert run("next", "--done=soak").splitlines()[:2] == [
        "Fill the tray with compost  (fill)",
        '  a at 0:00: "a says fill" https://youtu.be/a?t=0s',
    ]
    assert "mixed two methods" in run("next", "--done=soak", "--done=nick")
    assert "(cover)" in run(
        "next", "--done=sow", "--done=walk the dog", "--assume", "--skip-unclear"
    )
    assert run("plan", "sow", "--json").strip() == GUIDE.plan("sow").model_dump_json()
    assert "Write a name tag" in run("optional") and "any one of" in run("before", "sow")
    told = run("check", str(tmp_path / "monday.txt"))
    assert "Too early, as step 2: Sow the seeds" in told and "https://youtu.be/a?t=0s" in told
    assert json.loads(run("check", str(tmp_path / "monday.txt"), "--json"))["id"] == "monday"


def test_a_run_in_prose_is_read_as_a_transcript(tmp_path, capsys):
    SEEDS.save(tmp_path / "graph.json")
    (tmp_path / "a.txt").write_text(
        "It was a sunny day. I soaked the seeds overnight and filled the tray with\n"
        "compost. Then I sowed the seeds. I forgot to put the lid on."
    )
    assert main(["check", str(tmp_path), str(tmp_path / "a.txt"), "--json", "--strict"]) == 1
    review = json.loads(capsys.readouterr().out)
    assert (review["steps"], review["foreign"]) == (["soak", "fill", "sow"], [])
    assert [one["step"]["id"] for one in review["missed"]] == ["cover"]


def test_a_question_by_label_loads_no_slow_library(tmp_path):
    SEEDS.save(tmp_path / "graph.json")
    program = (
        "import sys; from procedural.cli.app import main; main(sys.argv[1:]);"
        " print(sorted({'scipy', 'sklearn', 'torch'} & sys.modules.keys()))"
    )
    command = [sys.executable, "-c", program, "next", str(tmp_path), "--done=Sow the seeds"]
    printed = subprocess.check_output(command, text=True)
    assert "(cover)" in printed and printed.splitlines()[-1] == "[]"
