import re
import threading

import pytest
from scripted_server import completion, failure

from procedural import InputError, ModelError
from procedural.backends.protocols import Likelihood, Reply
from procedural.backends.server_model import ServerModel
from procedural.core.settings import Runtime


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
