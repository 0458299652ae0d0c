"""Which parameters of a chat a server takes, as learned from its replies and its refusals."""

import threading
from typing import Any

import openai

from procedural.backends.protocols import Schema

# Ollama and OpenAI read the first, and llama.cpp and vLLM the second.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}


class Dialect:
    """It starts plain, since Ollama ignores `max_completion_tokens` and others refuse extras."""

    def __init__(self) -> None:
        self._limit, self._takes_schemas, self._has_thought = "max_tokens", True, False
        self._extras: dict[str, Any] = {"temperature": 0}
        self._lock = threading.Lock()

    def parameters(self, reply_tokens: int, schema: Schema | None) -> dict[str, Any]:
        with self._lock:
            asked = {self._limit: reply_tokens, **self._extras}
        if schema and self._takes_schemas:
            shape = {"name": "reply", "schema": schema, "strict": True}
            asked["response_format"] = {"type": "json_schema", "json_schema": shape}
        return asked

    def stop_thinking(self) -> None:
        with self._lock:
            if not self._has_thought:
                self._has_thought, self._extras = True, self._extras | _NO_THINKING

    def adapt(self, refusal: openai.APIStatusError, asked: dict[str, Any]) -> bool:
        """Whether to ask again. A refusal that names nothing is blamed on what is least usual."""
        named = [name for name in asked if name == refusal.param]
        named = named or [name for name in asked if name in refusal.message]
        unusual = [name for name in (*reversed(_NO_THINKING), "response_format") if name in asked]
        with self._lock:
            match (*named, *unusual, None)[0]:
                case "max_tokens" if (
                    "max_completion_tokens" in refusal.message
                    or refusal.code == "unsupported_parameter"
                ):
                    self._limit = "max_completion_tokens"
                case "reasoning_effort" if asked["reasoning_effort"] == "none":
                    self._extras["reasoning_effort"] = "low"  # Some cannot do without.
                case "response_format":  # The prompt shows the shape too.
                    self._takes_schemas = False
                case str(name) if name == "temperature" or name in _NO_THINKING:
                    self._extras.pop(name, None)
                case _:
                    return False
        return True
