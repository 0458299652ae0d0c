"""Which steps the default preset finds, what it calls them, and what it keeps beside them."""

import pytest
from samples import (
    COUNTER,
    EXAMPLES,
    LABEL,
    STEPS,
    TAPE,
    TASK,
    orders,
    parcel_order,
    step_lists,
    transcript,
)
from scripted_server import completion, imperatives

from procedural import Source, build, read_sources


def by_label(graph):
    return {step.label: step for step in graph.steps}


def test_opposites_stay_apart_though_they_stand_side_by_side(configure):
    runs = [
        ["Switch the pump on", "Lower the hose into the tank", "Switch the pump off"],
        ["Turn on the pump", "Put the hose in the tank", "Take the hose out of the tank"],
        ["Put the hose in the tank", "Take the hose out of the tank", "Turn off the pump"],
    ]
    graph = build(step_lists(*runs * 4), task="drain a tank", settings=configure())
    assert [step.support for step in graph.steps] == [8, 12, 8, 8]


def test_a_warning_is_kept_on_its_step_and_is_no_step(configure):
    warning = "Never seal the lid with string"
    runs = [[*run[:3], warning, *run[3:]] for run in map(parcel_order, range(6))]
    steps = by_label(build(step_lists(*runs), settings=configure()))
    assert set(steps) == set(STEPS)
    assert [(detail.kind, detail.quote) for detail in steps[TAPE].details] == [("warning", warning)]


def test_amounts_times_and_warnings_are_quoted_with_their_seconds(served):
    said = ["Use 2 feet of it.", "Press for ten seconds.", "Never use string for this."]
    sources = [transcript(n, asides={TAPE: said[n % 3]}) for n in range(6)]
    details = by_label(build(sources, settings=served()))[TAPE].details
    assert [(detail.kind, detail.quote, detail.start) for detail in details] == [
        ("warning", "Never use string for this.", 60),
        ("amount", "Use 2 feet of it.", 60),
        ("time", "Press for ten seconds.", 60),
    ]


def test_a_speaker_who_says_not_to_does_not_back_the_step(served):
    refusal = transcript(9, [*STEPS[:2], "Never seal the lid with tape", LABEL, COUNTER])
    graph = build([*map(transcript, range(5)), refusal], settings=served())
    assert by_label(graph)[TAPE].support == 5
    assert len(graph.steps) == 5


def test_a_label_is_one_short_action(served, server):
    server.chat = lambda _: completion(
        "1. Supplies\n"
        "1. Once you are ready, weigh the contents and fold a cardboard box\n"
        "2. **Sealing:** Seal the lid with tape (about 2 feet)\n"
        f"3. {LABEL}, then hand the parcel to the clerk"
    )
    graph = build([transcript(n, STEPS) for n in range(4)], settings=served())
    assert [step.label for step in graph.steps] == STEPS


def test_a_label_is_an_order_though_the_summary_is_in_the_past_or_in_brackets(served, server):
    server.chat = lambda _: completion(
        "1. Weighed the contents\n2. Fold a cardboard box (weigh the contents, brown)"
    )
    graph = build([transcript(n, STEPS[:2]) for n in range(4)], settings=served())
    assert [step.label for step in graph.steps] == STEPS[:2]


def test_sources_say_which_steps_are_optional_or_repeated(served):
    asides = {LABEL: "That is optional.", TAPE: "Repeat that underneath."}
    steps = by_label(build([transcript(n, asides=asides) for n in range(5)], settings=served()))
    assert [label for label, step in steps.items() if step.optional] == [LABEL]
    assert [label for label, step in steps.items() if step.repeats] == [TAPE]


def test_a_step_that_lists_come_back_to_is_repeated(configure):
    run = ["Sand the door", "Brush on paint", "Wait until dry", "Brush on paint", "Fit the handle"]
    graph = build(step_lists(*[run] * 4), task="paint a door", settings=configure())
    assert [step.label for step in graph.steps if step.repeats] == ["Brush on paint"]


def test_two_routes_give_an_or(configure):
    ways = ["Strike a match", "Flick the lighter"]
    runs = [["Trim the wick", ways[n % 2], "Light the candle"] for n in range(16)]
    graph = build(step_lists(*runs), task="light a candle", settings=configure())
    steps = by_label(graph)
    assert set(steps["Light the candle"].requires) == {("strike-a-match",), ("flick-the-lighter",)}
    assert steps[ways[0]].alternatives == ("flick-the-lighter",)


@pytest.mark.parametrize(
    ("ways", "steps"),
    [
        (["Melt butter on the stove", "Warm some oil in a pan"], 4),
        (["Melt the butter", "Let the butter melt"], 3),
    ],
)
def test_two_common_wordings_are_routes_unless_they_mean_the_same(configure, ways, steps):
    runs = [["Fetch the salt", ways[n % 2], "Toss them together"] for n in range(16)]
    graph = build(step_lists(*runs), task="make popcorn", settings=configure())
    assert len(graph.steps) == steps


def test_steps_of_different_methods_are_alternatives_in_transcripts(served):
    agents = ["Wipe the pane with ammonia", "Wipe the pane with lemon"]
    runs = [["Dust the window frame", agents[n % 2], "Buff the glass dry"] for n in range(12)]
    sources = [transcript(n, run) for n, run in enumerate(runs)]
    graph = build(sources, task="clean a window", settings=served())
    steps = by_label(graph)
    assert steps[agents[0]].alternatives == (steps[agents[1]].id,)
    assert [steps[agent].support for agent in agents] == [6, 6]
    assert not {tuple(agents), tuple(agents[::-1])} & orders(graph)
    assert len(steps["Buff the glass dry"].requires) == 2


def test_a_step_that_one_summary_lists_counts_if_many_transcripts_say_it(served, server):
    def forgetful(prompt):
        prompt = prompt if len(server.prompts) == 1 else prompt.replace(f"{TAPE}.", "")
        return imperatives(prompt)

    server.chat = forgetful
    graph = build(map(transcript, range(12)), settings=served(runtime={"concurrency": 1}))
    assert by_label(graph)[TAPE].support == 12


def test_a_note_says_when_few_sources_agree(configure):
    def notes(runs):
        graph = build(step_lists(*runs), steps=STEPS, settings=configure())
        return [note for note in graph.notes if note.startswith("Few sources agree")]

    assert not notes([STEPS] * 10)
    assert notes([[step] for step in STEPS] * 2)


def test_granularity_changes_the_steps_without_a_new_summary(served, server):
    sources = [*read_sources(EXAMPLES / "step-lists.jsonl")]
    said = [[step.gist for step in source.steps] for source in sources]
    rare = [["Spread newspaper over your table", *said[0]]] * 2  # In a tenth of the sources.
    sources = [*(transcript(n, said[n % 3]) for n in range(6)), *step_lists(*said * 4, *rare)]

    def count(granularity):
        settings = served(granularity=granularity)
        return len(build(sources, task="repot a houseplant", settings=settings).steps)

    assert count("coarse") < count("normal") < count("fine")
    assert sum(prompt.startswith("Transcript:") for prompt in server.prompts) == 6


def test_ids_outlast_a_change_of_label(configure):
    reworded = [step.replace("Seal the lid with tape", "Seal the lid") for step in STEPS]
    earlier = build(step_lists(*[STEPS] * 3), settings=configure())
    sources = step_lists(*[STEPS] * 3, *[reworded] * 5)
    later = build(sources, settings=configure(), previous=earlier)
    assert [step.label for step in later.steps] == reworded
    assert [step.id for step in later.steps] == [step.id for step in earlier.steps]


@pytest.mark.parametrize("strays", [2, 12])
def test_sources_of_something_else_are_left_out_even_as_the_majority(served, strays):
    other = ["Tune the violin", "Rosin the bow", "Play a scale"]
    sources = [*map(transcript, range(5)), *(transcript(50 + n, other) for n in range(strays))]
    music = [{"start": 0, "end": 90, "text": "[Music]"}]
    graph = build([*sources, Source(id="mute", task=TASK, segments=music)], settings=served())
    reasons = [source.reason.partition(":")[0] for source in graph.sources if not source.used]
    assert reasons == ["it is silent, or nearly so", *["it is off topic"] * strays]
    assert set(by_label(graph)) == set(STEPS)


def test_sources_that_do_another_thing_to_the_same_object_are_left_out(served):
    ours = ["Sand the bicycle frame", "Prime the bare metal", "Paint the bicycle red"]
    theirs = ["Mount the bicycle", "Push the pedals", "Ride the bicycle down the road"]
    sources = [transcript(n, ours if n < 4 else theirs) for n in range(12)]
    graph = build(sources, task="paint a bicycle", settings=served())
    assert [source.used for source in graph.sources] == [n < 4 for n in range(12)]
    assert list(by_label(graph)) == ours
