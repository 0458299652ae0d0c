"""A user's own language model or encoder, as a back end."""

from collections.abc import Iterator, Sequence

import numpy as np

from procedural.backends.protocols import (
    Chat,
    ChatFunction,
    Encoder,
    LanguageModel,
    Reply,
    Schema,
    Vectors,
    as_messages,
    estimated_tokens,
)
from procedural.core.errors import InputError
from procedural.core.progress import Advance


def cache_key(model: object) -> str | None:
    """Only its owner can say when two objects give the same answers. Their names cannot."""
    key = getattr(model, "cache_key", None)
    return key if isinstance(key, str) and key else None


def display_name(model: object) -> str:
    return cache_key(model) or getattr(model, "__name__", type(model).__name__)


class OwnLanguageModel:
    def __init__(self, model: LanguageModel | ChatFunction, context_tokens: int) -> None:
        if not (isinstance(model, LanguageModel) or callable(model)):
            raise InputError(
                f"llm is a {type(model).__name__}. Give a function of the messages, or an object"
                " with `generate`. A model's name goes in Settings(llm=...)."
            )
        self._model, self._context_tokens = model, context_tokens

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        return estimated_tokens(chat) + reply_tokens <= self._context_tokens

    def generate(
        self,
        chats: Sequence[Chat],
        reply_tokens: int,
        advance: Advance,
        schema: Schema | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        asked = list(map(as_messages, chats))
        if isinstance(self._model, LanguageModel):
            texts = iter(self._model.generate(asked, max_tokens=reply_tokens, schema=schema))
        else:
            texts = map(self._model, asked)
        for index in range(len(chats)):
            text: object = next(texts, None)
            if not isinstance(text, str):
                raise InputError(
                    f"llm gave {type(text).__name__} for a chat. It must give the reply's text."
                )
            advance(1)
            yield index, Reply(text, "stop")

    def load(self) -> None:
        """Its owner has done that."""


class OwnEncoder:
    def __init__(self, encoder: Encoder) -> None:
        if isinstance(encoder, str) or not isinstance(encoder, Encoder):
            raise InputError(
                f"encoder is a {type(encoder).__name__}. Give an object with `encode`."
                " A model's name goes in Settings(encoder=...)."
            )
        self._encoder = encoder

    def encode(self, texts: Sequence[str]) -> Vectors:
        given = self._encoder.encode(list(texts))
        wanted = f"For {len(texts)} texts, encoder.encode must give as many vectors of one length"
        try:
            vectors = np.asarray(given, dtype=np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"{wanted}, as lists or a NumPy array.") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise InputError(f"{wanted}. It gave the shape {vectors.shape}.")
        if not np.isfinite(vectors).all():
            raise InputError("encoder.encode gave a number that is not finite.")
        return vectors

    def load(self) -> None:
        """Its owner has done that."""
