"""A cross-encoder, which reads a step and a line together and scores how well the line tells it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch

from procedural.backends import devices, hub
from procedural.core.errors import InputError, first_line


class Reranker:
    """Making one checks that the model can be reached. Its weights load on first use."""

    def __init__(self, name: str) -> None:
        self._files = hub.locate(name)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Logits."""
        raw = torch.nn.Identity()
        scores = self._model.predict(list(pairs), activation_fn=raw, show_progress_bar=False)
        return [round(float(score), 2) for score in scores]

    def load(self) -> None:
        _ = self._model

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import CrossEncoder

        folder, device = str(self._files.download()), str(devices.best_device())
        try:
            model = CrossEncoder(folder, device=device, model_kwargs={"use_safetensors": True})
            if model.num_labels != 1:
                raise ValueError("it gives several scores for a pair")
        except hub.LOAD_ERRORS as error:
            raise InputError(
                f"{self._files.name} is not a reranker: {first_line(error)}"
            ) from error
        return model
