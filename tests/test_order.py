"""The order that the default preset reads from transcripts, most of which are not summarised."""

import pytest
from samples import BOX, PARCEL_ORDERS, STEPS, WEIGH, WITHOUT_LLM, orders, parcel_order, transcript

from procedural import build


def mentioned(graph, source):
    labels = {step.id: step.label for step in graph.steps}
    return [labels[mention.step] for mention in source.mentions]


@pytest.mark.parametrize("minority", [8, 12])
def test_steps_done_in_either_order_stay_unordered(served, minority):
    runs = [parcel_order(n >= minority) for n in range(24)]
    sources = [transcript(n, run) for n, run in enumerate(runs)]
    graph = build(sources, settings=served(summarize={"sample": 3}))
    assert [mentioned(graph, source) for source in graph.sources] == runs
    assert orders(graph) == PARCEL_ORDERS


def test_the_usual_order_does_not_settle_a_mention_that_could_be_either(configure):
    unclear = [WEIGH, BOX, WEIGH, *STEPS[2:]]
    runs = [*[STEPS] * 6, *[parcel_order(0)] * 5, *[unclear] * 4]
    sources = [transcript(n, run) for n, run in enumerate(runs)]
    assert orders(build(sources, steps=STEPS, settings=configure(**WITHOUT_LLM))) == PARCEL_ORDERS


@pytest.mark.parametrize("overview", ["introduction", "recap"])
def test_an_overview_in_another_order_does_not_reverse_the_steps(configure, overview):
    listing = {overview: [f"{step}." for step in STEPS[:1:-1]]}
    sources = [transcript(n, STEPS, **listing) for n in range(6)]
    graph = build(sources, steps=STEPS, settings=configure(**WITHOUT_LLM))
    assert [mentioned(graph, source) for source in graph.sources] == [STEPS] * 6
