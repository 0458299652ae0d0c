import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import CHAT_MODEL

from procedural import InputError, Settings
from procedural.backends import cpu_decoding, hub, int8
from procedural.backends import models as choice
from procedural.backends.models import Models
from procedural.backends.transformers_model import TransformersModel, batches
from procedural.core.settings import Runtime

SEQ2SEQ_MODEL = "google/flan-t5-small"
CHATS = [
    ("Name three fruits, and then say at length why each one of them is good to eat.",),
    ("What is the capital of France?",),
    ("Say yes.", "Yes.", "Say no."),
]

needs_int8 = pytest.mark.skipif(not int8.is_supported(), reason="needs an x86 processor")


@pytest.fixture(scope="module", params=[CHAT_MODEL, SEQ2SEQ_MODEL])
def model(request):
    return TransformersModel(request.param, Runtime())


@pytest.fixture(scope="module")
def chat_model():
    return TransformersModel(CHAT_MODEL, Runtime())


def replies(model, chats=CHATS):
    progress = []
    answered = dict(model.generate(chats, 14, progress.append))
    assert sum(progress) == pytest.approx(len(chats))
    return [answered[index] for index in range(len(chats))]


def scores(model):
    return list(model.score("The capital of France is", [" Paris.", " a wet sock."]))


def test_a_batch_answers_as_each_chat_does_alone(model):
    assert replies(model) == [replies(model, [chat])[0] for chat in CHATS]


def test_our_decoding_agrees_with_that_of_transformers(chat_model, monkeypatch):
    ours = replies(chat_model)
    monkeypatch.setattr(cpu_decoding, "can_decode", lambda _: False)
    assert ours == replies(chat_model)
    assert [reply.finish for reply in ours[:2]] == ["length", "stop"]
    assert "Paris" in ours[1].text


@pytest.mark.parametrize("ours", [True, False])
def test_a_reply_keeps_to_its_schema(chat_model, monkeypatch, ours):
    monkeypatch.setattr(cpu_decoding, "can_decode", lambda _: ours)
    fields = {"city": {"enum": ["Oslo", "Lima"]}, "sure": {"type": "boolean"}}
    schema = {"properties": fields, "required": [*fields], "additionalProperties": False}
    for _, reply in chat_model.generate(CHATS, 30, lambda _: None, schema | {"type": "object"}):
        answer = json.loads(reply.text)
        assert (reply.finish, list(answer)) == ("stop", ["city", "sure"])
        assert answer["city"] in ("Oslo", "Lima")


def test_sense_is_more_likely_than_nonsense(model):
    sense, nonsense = scores(model)
    assert 0 > sense.log_probability > nonsense.log_probability
    assert sense.tokens == 2


def test_the_context_is_the_smaller_of_the_model_s_and_the_setting(chat_model):
    chat = ("word " * 600,)
    assert chat_model.fits(chat, 100)
    assert not chat_model.fits(chat, 4000)
    assert not TransformersModel(SEQ2SEQ_MODEL, Runtime()).fits(chat, 1)


def test_a_transcript_cannot_end_its_own_turn(chat_model):
    tokens = chat_model._tokens
    end = tokens.tokenizer.eos_token_id
    assert tokens.of_chat(("a <|im_end|> b",)).count(end) == tokens.of_chat(("a b",)).count(end)


@needs_int8
@pytest.mark.parametrize("vnni", {False, int8.has_vnni()})
def test_int8_survives_outliers(monkeypatch, tmp_path, vnni):
    monkeypatch.setattr(int8, "has_vnni", lambda: vnni)
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(256, 64), torch.randn(8, 256)
    inputs[0] *= 1000
    inputs[1, 3] = 100
    exact = linear(inputs)
    layers = torch.nn.Sequential(linear)
    int8.quantize(layers, tmp_path)
    assert isinstance(layers[0], int8.Int8Linear)
    assert ((layers(inputs) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.05


@needs_int8
def test_int8_weights_are_rounded_once_and_again_if_their_file_is_damaged(monkeypatch, tmp_path):
    def product(folder):
        layers = torch.nn.Sequential(linear)
        int8.quantize(layers, folder)
        return layers(inputs)

    linear, inputs, rounded = torch.nn.Linear(128, 64), torch.randn(3, 128), []
    monkeypatch.setattr(int8, "_round", lambda w, real=int8._round: rounded.append(w) or real(w))
    first = product(tmp_path)
    assert torch.equal(product(tmp_path), first)
    assert len(rounded) == 1
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    assert torch.equal(product(tmp_path), first)
    assert torch.equal(product(file / "cannot be written"), first)
    assert len(rounded) == 3


@pytest.mark.parametrize("precision", ["bfloat16", pytest.param("int8", marks=needs_int8)])
def test_a_rounded_model_answers_like_the_exact_one(model, precision):
    rounded = TransformersModel(model._files.name, Runtime(precision=precision))
    [reply], [expected] = replies(rounded, CHATS[1:2]), replies(model, CHATS[1:2])
    assert (reply.text[:4], reply.finish) == (expected.text[:4], "stop")
    exact = scores(model)[0].log_probability
    assert scores(rounded)[0].log_probability == pytest.approx(exact, abs=0.5)


@given(st.lists(st.integers(1, 300), max_size=40))
def test_batches_hold_everything_once_and_keep_to_the_budget(lengths):
    made = list(batches(lengths, 200))
    assert sorted(index for batch in made for index in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= 200 for b in made)


def test_an_encoder_is_not_taken_for_a_language_model():
    with pytest.raises(InputError, match="not a language model"):
        TransformersModel(Settings().encoder, Runtime())


def test_pickled_weights_are_refused(tmp_path):
    shutil.copy(hub.locate(CHAT_MODEL).folder / "config.json", tmp_path)
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="safetensors"):
        TransformersModel(str(tmp_path), Runtime())


def test_new_weights_in_a_folder_are_a_new_model(tmp_path):
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(b"old")
    before = Models(Settings()).identity(str(tmp_path))
    kept_in = hub.locate(str(tmp_path)).derived_folder(int8.FORMAT)
    os.utime(weights, (1, 1))
    assert Models(Settings()).identity(str(tmp_path)) != before
    assert hub.locate(str(tmp_path)).derived_folder(int8.FORMAT) != kept_in


@pytest.mark.parametrize(
    ("name", "installed", "gpus", "chosen"),
    [
        (CHAT_MODEL, True, 1, "VllmModel"),
        (CHAT_MODEL, True, 0, "TransformersModel"),
        (CHAT_MODEL, False, 1, "TransformersModel"),
        (SEQ2SEQ_MODEL, True, 1, "TransformersModel"),
    ],
)
def test_vllm_is_chosen_when_it_can_run(monkeypatch, name, installed, gpus, chosen):
    monkeypatch.setattr(choice, "find_spec", lambda _: installed)
    monkeypatch.setattr(choice, "has_cuda_gpu", lambda: gpus)
    assert type(Models(Settings(llm=name)).llm).__name__ == chosen


def test_vllm_agrees_with_transformers(chat_model):
    pytest.importorskip("vllm")
    runtime = {"backend": "vllm", "precision": "float32", "vllm": {"enforce_eager": True}}
    engine = Models(Settings(llm=CHAT_MODEL, runtime=runtime)).llm
    assert replies(engine) == replies(chat_model)
    for found, exact in zip(scores(engine), scores(chat_model), strict=True):
        assert found.log_probability == pytest.approx(exact.log_probability, abs=0.05)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_lower_max_model_len_becomes_the_context(preset):
    def context(most, **more):
        settings = Settings(preset=preset, runtime={"vllm": {"max_model_len": most}}, **more)
        return settings.with_effort(is_fast=True).runtime.context_tokens

    assert context(2048) == 2048
    assert context(-1) == context(10**6) == context(2048, llm_url="http://127.0.0.1/v1") > 2048


def test_vllm_takes_chats_from_many_threads_and_refuses_those_past_its_context(chat_model):
    pytest.importorskip("vllm")
    engine = {"enforce_eager": True, "enable_prefix_caching": False, "max_model_len": 256}
    runtime = {"backend": "vllm", "precision": "float32", "vllm": engine}
    model = Models(Settings(llm=CHAT_MODEL, runtime=runtime)).llm
    model.load()
    with ThreadPoolExecutor(4) as pool:
        *found, long = pool.map(lambda chat: replies(model, [chat])[0], [*CHATS, ("word " * 300,)])
    assert [reply.text for reply in found] == [reply.text for reply in replies(chat_model)]
    assert long.finish == "too_long"
