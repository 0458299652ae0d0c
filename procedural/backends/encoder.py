"""A sentence encoder, run by sentence-transformers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from procedural.backends import hub
from procedural.backends.protocols import Vectors
from procedural.core.errors import InputError, first_line


class SentenceEncoder:
    """Making one checks that the model can be reached. Its weights load on first use.

    It runs in float32 on every machine, since vectors from a shared cache are compared.
    """

    def __init__(self, name: str) -> None:
        self._files = hub.locate(name)

    def encode(self, texts: Sequence[str]) -> Vectors:
        vectors = self._model.encode(list(texts), batch_size=64, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def load(self) -> None:
        _ = self._model

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        from procedural.backends import devices

        folder = str(self._files.download())
        try:
            model = SentenceTransformer(
                folder, device=str(devices.best_device()), model_kwargs={"use_safetensors": True}
            )
        except hub.LOAD_ERRORS as error:
            raise InputError(
                f"{self._files.name} is not a sentence encoder: {first_line(error)}"
            ) from error
        return model.float()
