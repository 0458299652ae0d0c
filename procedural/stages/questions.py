"""Asking the language model for a reply of a known shape, and reading what comes back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import ConfigDict, Field, OnErrorOmit, StringConstraints
from pydantic_core import from_json

from procedural.backends.chats import Answer, ChatRequest
from procedural.backends.outputs import ModelOutputs
from procedural.core.records import Record

T = TypeVar("T")
R = TypeVar("R", bound="Shape")

_MOST_ITEMS = 80


def _strict(schema: dict[str, Any]) -> None:
    """Servers want every field required. We are more lenient with what comes back."""
    schema.pop("description", None)
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        part.pop("default", None)


class Shape(Record):
    """A reply, or an item in one."""

    model_config = ConfigDict(json_schema_extra=_strict)


# One bad item does not spoil the rest.
Items = Annotated[tuple[OnErrorOmit[T], ...], Field(json_schema_extra={"maxItems": _MOST_ITEMS})]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]


class Question(NamedTuple):
    """`text` is users' data, and the only part that is cut if the model's context is too small.

    Where each source gets a question, `before` starts with what all tasks share and ends with what
    the sources of one task share. A server's prefix cache then reads neither twice.
    """

    about: str
    before: str
    text: str
    after: str


@dataclass(frozen=True)
class Interview:
    """Questions of one kind. With `splits`, a long text is asked about part by part."""

    doing: str
    reply_tokens: int
    splits: bool = False

    def answers(
        self,
        questions: Iterable[Question],
        shape: type[Shape],
        outputs: ModelOutputs,
        choices: Mapping[str, Sequence[str]] | None = None,
    ) -> list[Answer]:
        settings, schema = outputs.models.settings, schema_of(shape, choices)
        language = settings.language_name
        wish = f"\nWrite labels and reasons in {language}. Never translate a quote." * bool(
            language
        )
        requests = [
            ChatRequest(
                **question._replace(after=question.after + wish)._asdict(),
                doing=self.doing,
                splits=self.splits,
                reply_schema=json.dumps(schema),
                reply_tokens=min(self.reply_tokens, settings.runtime.context_tokens // 3),
                context_tokens=settings.runtime.context_tokens,
            )
            for question in questions
        ]
        return outputs.fetch(requests)

    def ask(self, question: Question, shape: type[R], outputs: ModelOutputs) -> R | None:
        """None if the reply is not of that shape."""
        [answer] = self.answers([question], shape, outputs)
        return next(iter(parsed(answer, shape)), None)


def schema_of(
    shape: type[Shape], choices: Mapping[str, Sequence[str]] | None = None
) -> dict[str, Any]:
    """`choices` has all the values that the fields of some names may take."""
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        for name, values in (choices or {}).items():
            if name in part["properties"]:
                part["properties"][name]["enum"] = list(dict.fromkeys(values))
    return schema


def parsed(answer: Answer, shape: type[R]) -> list[R]:
    """The reply to each part that has a usable one."""
    replies = (parse(part.reply.answer, shape) for part in answer.parts)
    return [reply for reply in replies if reply is not None]


def parse(text: str, shape: type[R]) -> R | None:
    """Of a reply that was cut off, the whole items."""
    text = text[max(0, text.find("{")) :]
    with suppress(ValueError, RecursionError):
        try:
            content = json.JSONDecoder().raw_decode(text)[0]
        except ValueError:
            content = from_json(text, allow_partial=True)
        return shape.model_validate(content)
    return None


def numbered(texts: Iterable[str]) -> str:
    """From 1. Each is kept to its line, so that no text can pose as another item, or as ours."""
    return "".join(f"{number}. {one_line(text)}\n" for number, text in enumerate(texts, 1))


def one_line(text: str) -> str:
    return " ".join(text.split())


def index_of(number: int, items: Sequence[object]) -> int | None:
    """The place of the item with that number, if there is one."""
    return number - 1 if 1 <= number <= len(items) else None


def indices_of(numbers: Iterable[int], items: Sequence[object]) -> list[int]:
    return list(dict.fromkeys(n - 1 for n in numbers if index_of(n, items) is not None))
