"""Routes, loops and times from a log, and the strict check."""

import gzip
import json

import pytest
from processes import (
    CLOSE,
    GRADE,
    IDENTIFY,
    OPEN,
    REFUND,
    REPAIR,
    RESTOCK,
    STRAY,
    TASK,
    TEST,
    WIPE,
    in_own_words,
    log_text,
    runs,
)
from samples import read, step_lists
from test_edits import edited

from procedural import (
    Guide,
    InputError,
    Settings,
    Source,
    TaskGraph,
    build,
    export_graph,
)
from procedural.cli.app import main
from procedural.export.page import render_page

RUNS = runs(60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (log := tmp_path_factory.mktemp("log") / "log.csv").write_text(log_text(RUNS))
    options = [
        f"--task={TASK}",
        f"--out={log.parent}",
        f"--cache={log.parent}",
        "--encoder=no/such",
    ]
    assert main(["graph", str(log), *options]) == 0
    return log.parent


@pytest.fixture(scope="module")
def graph(folder):
    return TaskGraph.load(folder)


def logged(*all_runs):
    sources = [Source(id=f"c{at:03}", steps=run, logged=True) for at, run in enumerate(all_runs)]
    return build(sources, task="a process", settings=Settings(encoder="no/such"))


def passes(graph, run):
    return Guide(graph).check(run, strict=True, exact=True).ok


def test_a_log_gives_routes_a_loop_and_a_report_of_rare_names(graph):
    assert [method.label for method in graph.methods] == [WIPE, GRADE]
    assert {source.method for source in graph.sources} == {"wipe-device", "grade-garment"}
    [loop] = graph.loops
    assert (loop.returns, loop.rework) == ((("repair-device", "test-device"),), ("repair-device",))
    assert [step.label for step in graph.steps if step.optional] == [REPAIR]
    assert f"{STRAY} (2 of 60)" in graph.notes[0]


def test_a_strict_check_names_each_kind_of_mistake_and_passes_the_rest(graph):
    guide = Guide(graph)
    for run, kind in RUNS:
        strict, plain = guide.check(run, strict=True, exact=True), guide.check(run, exact=True)
        assert strict.ok == (kind is None) and (kind is None or getattr(strict, kind))
        assert plain.ok == (kind not in ("missed", "early"))


def test_a_loop_may_be_gone_round_often_but_not_after_it_was_left(graph):
    start = [OPEN, IDENTIFY, WIPE, TEST]
    assert passes(graph, [*start, *[REPAIR, TEST] * 3, REFUND, CLOSE])
    assert not passes(graph, [*start, TEST, REFUND, CLOSE])
    assert not passes(graph, [*start, REPAIR, REFUND, TEST, CLOSE])
    assert [step.label for step in Guide(graph).next([*start, REPAIR]).next] == [TEST]


def test_the_command_audits_with_totals_and_an_exit_status(folder, capsys):
    command = ["check", str(folder), str(folder / "log.csv"), "--json", "--encoder=no/such"]
    assert (main(command), main([*command, "--strict"])) == (0, 1)
    printed = capsys.readouterr()
    verdicts = [json.loads(line)["ok"] for line in printed.out.splitlines()[60:]]
    assert verdicts == [kind is None for _, kind in RUNS]
    assert "10 of 60 runs fail. 2 early" in (totals := " ".join(printed.err.split()))
    assert f"2 repeated 2 {REFUND}" in totals


def test_times_are_kept_and_shown(graph, browser):
    refund = next(step for step in graph.steps if step.label == REFUND)
    assert (refund.duration.median, refund.duration.count) == (600, 62)
    assert next(edge for edge in graph.edges if edge.earlier == "refund").wait.median == 1200
    case = graph.sources[1]
    assert (case.began, case.mentions[1].start) == ("2026-03-02T01:20:00+00:00", 1800)
    page = browser.new_page()
    page.set_content(render_page(graph))
    assert page.locator("tbody tr").first.inner_text().split()[:2] == [REFUND, "91%"]
    for text in ("10 of 60 cases fail", f"Then go back to “{TEST}”", STRAY, "of the sources (5"):
        assert text in page.locator("#guide").inner_text()
    assert page.locator("svg g.again").count() == 1
    page.close()
    assert all("again" in export_graph(graph, format) for format in ("mermaid", "dot", "svg"))


def test_steps_that_go_together_are_required_on_their_route():
    graph = logged(
        *[["Ask", "Check", "Sign", "Pay"]] * 12, *[["Ask", "Pay"]] * 20, ["Ask", "Check", "Pay"]
    )
    assert [(m.label, m.required) for m in graph.methods] == [
        ("Without Check", ()),
        ("Check", ("check", "sign")),
    ]
    assert [passes(graph, run.split()) for run in ("Ask Pay", "Ask Check Pay")] == [True, False]
    assert [step.id for step in Guide(graph).next(["Ask", "Check"]).next] == ["sign"]


def test_a_person_can_require_a_step_on_one_route(graph):
    skipping = [[OPEN, WIPE, TEST, REFUND, CLOSE], [OPEN, GRADE, RESTOCK, REFUND, CLOSE]]
    graph = edited(graph, {"optional": IDENTIFY, "method": GRADE})
    assert [passes(graph, run) for run in skipping] == [False, True]
    graph = edited(graph, {"optional": IDENTIFY}, {"required": IDENTIFY, "method": "grade-garment"})
    assert [passes(graph, run) for run in skipping] == [True, False]


def test_a_loop_follows_the_edits_of_its_steps(graph):
    split = edited(graph, {"split": TEST, "into": ["Plug it in", "Try it"]})
    assert split.loops[0].returns == (("repair-device", "plug-it-in"),)
    assert edited(graph, {"drop": TEST}, {"drop": REPAIR}).loops == ()


def test_names_are_exact_but_for_a_slip_in_letter_case():
    run = ["Approve invoice", "Approve invoices", "A", "a"]
    graph = logged(*[run] * 9, [run[0].upper(), *run[1:]])
    assert [(step.label, step.support) for step in graph.steps] == [(name, 10) for name in run]
    assert passes(graph, run)


def test_lists_in_own_words_can_be_audited_with_no_language_model(configure):
    sources = in_own_words(own := runs(36, seed=5), seed=5)
    guide = Guide(build(sources, settings=configure()))
    assert len(guide.graph.steps) == 9 and guide.graph.loops
    verdicts = [guide.check([s.gist for s in one.steps], strict=True).ok for one in sources]
    assert sum(ok != (kind is None) for ok, (_, kind) in zip(verdicts, own, strict=True)) <= 2


def test_lists_that_only_disagree_on_an_order_have_no_loop(configure):
    steps = ["Feed the cat", "Water the plants", "Lock the door"]
    turned = [steps[at:] + steps[:at] for at in range(3)]
    assert build(step_lists(*turned * 6), settings=configure()).loops == ()


def event(name, life, minute):
    time = f"1970-01-01T01:{minute:02}:00+01:00"
    values = {"concept:name": name, "lifecycle:transition": life, "time:timestamp": time}
    inner = "".join(f'<string key="{key}" value="{value}"/>' for key, value in values.items())
    return f"<event>{inner}</event>"


def test_xes_gives_each_activity_once_with_its_times(tmp_path):
    events = [
        ("Cut", "schedule", 0),
        ("Cut", "start", 1),
        ("Glue", "start", 2),
        ("Glue", "complete", 3),
        ("Cut", "COMPLETE", 4),
    ]
    trace = (
        f'<trace><string key="concept:name" value="x"/>{"".join(event(*e) for e in events)}</trace>'
    )
    log = f'<log xmlns="http://www.xes-standard.org/">{trace * 2}</log>'
    first, second = read(tmp_path, "a.xes.gz", gzip.compress(log.encode("utf-16")))
    assert ([step.gist for step in first.steps], first.times) == (
        ["Cut", "Glue"],
        ((60, 240), (120, 180)),
    )
    assert (first.id, second.id) == ("x", "x:2")
    with pytest.raises(InputError, match="not a whole XES file"):
        read(tmp_path, "b.xes", log[:-20])


@pytest.mark.parametrize(
    "rows",
    [
        "_CASE_KEY,ACTIVITY_DE,EVENTTIME,_SORTING|1,B,2026-01-01,20|1,A,2026-01-01,3",
        "case,activity,time|1,B,2026-10-25 02:05 CET|1,A,2026-10-25 02:50 CEST",
        "case,activity,time|1,B,2026-11-01 01:05 CST|1,A,2026-11-01 01:50 CDT",
        "case,activity,time|1,B,2026-01-01 02:05 IST|1,A,2026-01-01 01:50 IST",
        "case,activity,lifecycle,time|1,B,complete,3|1,A,start,1|1,B,start,3|1,A,complete,2",
    ],
)
def test_rows_come_in_their_true_order(tmp_path, rows):
    [case] = read(tmp_path, "log.csv", rows.replace("|", "\n"))
    assert [step.gist for step in case.steps] == ["A", "B"]


def test_an_ambiguous_zone_beside_another_is_refused(tmp_path):
    with pytest.raises(InputError, match="zone name IST is ambiguous"):
        read(
            tmp_path, "a.csv", "case,step,time\n1,A,2026-01-01 02:05 IST\n1,B,2026-01-01 02:05 UTC"
        )
