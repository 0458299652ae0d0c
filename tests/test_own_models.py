"""A user's own language model and encoder."""

import json
import re
import zlib

import numpy as np
import pytest
from graphs import SEEDS
from samples import PARCEL_ORDERS, STEPS, orders, parcel_order, step_lists, transcript
from scripted_server import listed_imperatives

from procedural import Guide, InputError, ModelError, UnclearStepError, build, show_progress

VIDEOS = [transcript(number) for number in range(5)]
LISTS = step_lists(*map(parcel_order, range(6)))


class BagOfWords:
    calls = 0

    def encode(self, texts):
        self.calls += 1
        vectors = np.zeros((len(texts), 512))
        for row, text in zip(vectors, texts, strict=True):
            row[[zlib.crc32(word.encode()) % 512 for word in re.findall(r"\w+", text.lower())]] = 1
        return vectors.tolist()


def summariser(messages):
    return listed_imperatives(messages[-1]["content"])


class Batched:
    def generate(self, chats, *, max_tokens, schema):
        return map(summariser, chats)


@pytest.mark.parametrize(("llm", "name"), [(summariser, "summariser"), (Batched(), "Batched")])
def test_a_function_or_an_object_and_an_encoder_build_a_graph(configure, llm, name):
    settings = configure(llm="no/such", encoder="no/such", preset="paper", rank={"keep": 1})
    graph = build([*VIDEOS, transcript(5)], settings=settings, llm=llm, encoder=BagOfWords())
    assert {step.label for step in graph.steps} == set(STEPS)
    assert (graph.models["llm"].name, graph.models["encoder"].name) == (name, "BagOfWords")


def test_only_an_object_with_a_cache_key_is_cached_and_keys_do_not_mix(configure, tmp_path):
    def calls(key):
        encoder = BagOfWords()
        encoder.cache_key = key
        assert orders(build(LISTS, settings=configure(), encoder=encoder)) == PARCEL_ORDERS
        return encoder.calls

    assert calls(None) and calls(None)
    assert not (tmp_path / "cache").exists()
    assert [bool(calls(key)) for key in ("v1", "v1", "v2")] == [True, False, True]


class Broken:
    def __init__(self, vectors):
        self.encode = lambda texts: vectors(len(texts))


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"llm": "a-name"}, r"Settings\(llm"),
        ({"llm": lambda messages: {"content": "Stir"}}, "gave dict"),
        ({"encoder": "a-name"}, r"Settings\(encoder"),
        ({"encoder": Broken(lambda count: np.ones((count + 1, 3)))}, "the shape"),
        ({"encoder": Broken(lambda count: [[1] * n for n in range(count)])}, "of one length"),
        ({"encoder": Broken(lambda count: np.full((count, 3), np.nan))}, "not finite"),
    ],
)
def test_a_model_that_breaks_the_contract_is_named(configure, models, message):
    with pytest.raises(InputError, match=message):
        build(VIDEOS, settings=configure(), **{"llm": summariser, "encoder": BagOfWords()} | models)


def test_progress_is_shown_only_on_request(configure, capsys):
    build(LISTS, settings=configure(), encoder=BagOfWords())
    assert capsys.readouterr() == ("", "")
    with show_progress():
        build(LISTS, settings=configure(), encoder=BagOfWords())
    assert "Ordering 5 steps" in capsys.readouterr().err


def answering(steps):
    return lambda _: json.dumps({"entries": [{"entry": 1, "steps": steps}]})


def test_a_guide_matches_words_with_the_given_models(configure):
    step, settings = SEEDS.steps[1], configure(encoder="no/such")
    reordered = " ".join(step.label.split()[::-1])
    assert Guide(SEEDS, settings, encoder=BagOfWords()).before(reordered).step.id == step.id
    assert Guide(SEEDS, settings, llm=answering([2])).before("that thing").step.id == step.id
    for steps in ([], [99], [1, 2]):
        with pytest.raises(UnclearStepError):
            Guide(SEEDS, settings, llm=answering(steps)).before("that thing")
    told = Guide(SEEDS, settings, llm=answering([1, 2])).next(["the first two"])
    assert [step.id for step in told.next] == ["sow"]
    with pytest.raises(ModelError, match="no usable reply"):
        Guide(SEEDS, settings, llm=lambda _: "Sorry").next(["that thing"])
