import re
import threading
import zlib

import pytest
from samples import PARCEL_ORDERS, orders, parcel_order, step_lists, transcript
from scripted_server import completion, failure, imperatives

from procedural import InputError, ModelError, build
from procedural.backends.protocols import Likelihood, Reply
from procedural.backends.server_model import ServerModel
from procedural.core.settings import Runtime
from procedural.stages.summarize.parsing import parse_steps


def ask(server, **runtime):
    model = ServerModel("scripted", server.url, Runtime(**runtime))
    [(_, reply)] = model.generate([("hello",)], 10, lambda _: None)
    return reply


def test_overload_and_server_errors_are_retried(server):
    script = iter([failure(429), failure(503), failure(500), completion("done", "length")])
    server.chat = lambda _: next(script)
    assert ask(server) == Reply("done", "length")


def test_retries_end(server):
    server.chat = lambda _: failure(503)
    with pytest.raises(ModelError, match="after 2 retries"):
        ask(server, retries=2)
    assert len(server.prompts) == 3


def test_a_server_that_hangs_times_out(server):
    released = threading.Event()
    server.chat = lambda _: released.wait(30) and completion("late")
    with pytest.raises(ModelError, match="timed out"):
        ask(server, retries=0, timeout_s=1)
    released.set()


def test_the_key_comes_from_the_environment_and_is_never_shown(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    server.chat = lambda _: failure(401, "sesame is wrong")
    with pytest.raises(InputError, match="Set OPENAI_API_KEY") as caught:
        ask(server)
    assert server.keys == ["Bearer sesame"]
    assert "sesame" not in str(caught.value)


@pytest.mark.parametrize("answer", [failure(404), (200, {}), (200, {"choices": []}), (200, "hi")])
def test_an_answer_outside_the_api_is_explained(server, answer):
    server.chat = lambda _: answer
    with pytest.raises(InputError, match="no usable answer for the model scripted"):
        ask(server)


def test_an_unreachable_server_is_refused_at_once(closed_url):
    with pytest.raises(InputError, match="cannot be reached") as caught:
        ServerModel("any", closed_url.replace("//", "//me:sesame@"), Runtime())
    assert "sesame" not in str(caught.value)


def test_the_context_that_a_server_states_is_kept_to(server):
    chat = ("word " * 400,)
    assert ServerModel("scripted", server.url, Runtime()).fits(chat, 10)
    server.models = [{"id": "scripted", "max_model_len": 512}]
    assert not ServerModel("scripted", server.url, Runtime()).fits(chat, 10)


def test_scores_are_those_of_the_text_alone(server):
    def echo(request):
        offsets = [
            match.start() for match in re.finditer(r"\s?\S+", f"<s> {request['prompt']} more")
        ]
        scores = {"text_offset": offsets, "token_logprobs": [None, *range(-1, -len(offsets), -1)]}
        return 200, {"choices": [{"logprobs": scores}]}

    server.complete = echo
    model = ServerModel("scripted", server.url, Runtime())
    model.check_scoring()
    assert list(model.score("a b", [" c d"])) == [Likelihood(-3 - 4, 2)]


def test_a_server_that_refuses_schemas_is_asked_without_them(server):
    def chat(_):
        return failure(400) if "response_format" in server.requests[-1] else completion("{}")

    server.chat = chat
    model = ServerModel("scripted", server.url, Runtime(concurrency=1))
    replies = dict(model.generate([("a",), ("b",)], 10, lambda _: None, {"type": "object"}))
    assert [reply.text for reply in replies.values()] == ["{}", "{}"]
    assert server.prompts == ["a", "a", "b"]


def thought(content, finish):
    status, body = completion(content, finish)
    body["choices"][0]["message"]["reasoning"] = "Let me see"
    return status, body


def refusal(param, advice=""):
    return 400, {"error": {"message": f"Not with this model. {advice}", "param": param}}


def test_thinking_is_turned_off_once_it_is_seen(server):
    def chat(_):
        is_off = server.requests[-1].get("reasoning_effort") == "none"
        return completion("1. Stir") if is_off else thought("", "length")

    server.chat = chat
    assert ask(server) == Reply("1. Stir", "stop")
    assert [request["max_tokens"] for request in server.requests] == [10, 10]


def test_a_model_that_must_think_gets_its_own_parameters_and_more_room(server):
    def chat(_):
        asked = server.requests[-1]
        if "max_tokens" in asked:
            return refusal("max_tokens", "Use 'max_completion_tokens' instead.")
        if refused := asked.keys() & {"temperature", "chat_template_kwargs"}:
            return refusal(min(refused))
        if asked.get("reasoning_effort") == "none":
            return refusal("reasoning_effort")
        return completion("ok") if asked["max_completion_tokens"] > 99 else completion("", "length")

    server.chat = chat
    assert ask(server).text == "ok"
    assert server.requests[-1]["reasoning_effort"] == "low"


def test_an_empty_body_or_reply_is_asked_for_again(server):
    script = iter([(200, None), completion(" "), completion("done")])
    server.chat = lambda _: next(script)
    assert ask(server).text == "done"


@pytest.mark.parametrize("broken", [completion(""), completion("1. Weigh the cont", "length")])
def test_an_empty_or_cut_off_reply_is_not_kept(server, served, broken):
    sources, server.chat = [transcript(number) for number in range(5)], lambda _: broken
    with pytest.raises((ModelError, InputError), match=r"only empty replies|listed no step"):
        build(sources, settings=served())
    server.chat = imperatives
    assert len(build(sources, settings=served()).steps) == 5


def test_thought_without_an_opening_tag_is_no_step():
    assert parse_steps(Reply("1. Ponder\n2. Muse\n</think>\n1. Stir", "stop")) == ["Stir"]


def test_a_served_encoder_builds_a_graph(server, configure):
    def vector(text):
        places = {zlib.crc32(word.encode()) % 256 for word in text.lower().split()}
        return [float(at in places) for at in range(256)]

    def embed(texts):
        return 200, {
            "data": [{"index": at, "embedding": vector(t)} for at, t in enumerate(texts)][::-1]
        }

    settings, lists = (
        configure(encoder="served", encoder_url=server.url),
        step_lists(*map(parcel_order, range(6))),
    )
    with pytest.raises(InputError, match="no usable answer for the model served"):
        build(lists, settings=settings)
    server.embed = embed
    assert orders(build(lists, settings=settings)) == PARCEL_ORDERS
