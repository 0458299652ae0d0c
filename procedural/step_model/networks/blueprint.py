"""All that it takes to make a network, as plain data that can travel to a worker or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from procedural.backends import hub
from procedural.core.errors import InputError, first_line
from procedural.core.procedures import Procedure
from procedural.core.settings import Preset, Settings, Training
from procedural.step_model.networks import word_vectors
from procedural.step_model.networks.lstm import LstmNetwork
from procedural.step_model.networks.network import Network


@dataclass(frozen=True)
class Blueprint:
    """`reader` holds the vocabulary or the tokenizer. Weights that are missing start at random."""

    preset: Preset
    training: Training
    reader: dict[str, Any]
    weights: dict[str, Tensor]

    def network(self) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.training.seed)
            network = self._kind()(self.training, **self.reader)
        network.load_state_dict(self.weights, strict=False)
        return network.eval()

    def _kind(self) -> type[Network]:
        if self.preset == "paper":
            return LstmNetwork
        from procedural.step_model.networks.listwise import (
            ListwiseNetwork,  # transformers is slow to import.
        )

        return ListwiseNetwork


def untrained(settings: Settings, procedures: Sequence[Procedure]) -> Blueprint:
    """The network of the preset, with only its pretrained parts filled in."""
    training = settings.preset_training
    if settings.preset == "paper":
        counts = word_vectors.count_words(procedures)
        vocabulary, vectors = (
            word_vectors.pretrained(training.vectors, counts)
            if training.vectors
            else word_vectors.from_encoder(counts, settings.encoder)
        )
        reader = {"vocabulary": vocabulary, "width": vectors.shape[1]}
        return Blueprint("paper", training, reader, {"vectors": torch.from_numpy(vectors)})

    from procedural.step_model.networks.transformer import pretrained

    folder = hub.locate(settings.encoder).download()
    try:
        reader, weights = pretrained(folder)
    except (*hub.LOAD_ERRORS, AttributeError) as error:
        raise InputError(
            f"{settings.encoder} is not an encoder that can be fine-tuned: {first_line(error)}"
        ) from error
    return Blueprint("default", training, reader, {f"encoder.{k}": v for k, v in weights.items()})
