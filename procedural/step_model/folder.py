"""A model on disk or S3: model.json, reader.json and weights.safetensors. Nothing is pickled."""

import hashlib
import json

import safetensors.torch
from safetensors import SafetensorError

from procedural.core import storage
from procedural.core.errors import InputError, first_line
from procedural.step_model.card import CARD, Card
from procedural.step_model.networks.blueprint import Blueprint

_READER, _WEIGHTS = "reader.json", "weights.safetensors"


def write_model(folder: storage.Location, card: Card, blueprint: Blueprint) -> None:
    """The card comes last and has the hashes of the rest, so that a mix of two models shows."""
    files = {
        _READER: json.dumps(blueprint.reader).encode(),
        _WEIGHTS: safetensors.torch.save({k: v.clone() for k, v in blueprint.weights.items()}),
    }
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    files[CARD] = card.model_copy(update={"sha256": hashes}).model_dump_json(indent=1).encode()
    for name, data in files.items():
        storage.write(storage.join(folder, name), data)


def read_blueprint(folder: storage.Location, card: Card) -> Blueprint:
    files = {name: storage.read(storage.join(folder, name)) for name in (_READER, _WEIGHTS)}
    for name, data in files.items():
        if hashlib.sha256(data).hexdigest() != card.sha256.get(name):
            raise InputError(
                f"{storage.join(folder, name)}: damaged, or of another model than {CARD}."
                " Copy the folder again, or train again."
            )
    try:
        reader, weights = json.loads(files[_READER]), safetensors.torch.load(files[_WEIGHTS])
    except (ValueError, SafetensorError) as error:
        raise InputError(f"{folder}: not a step model ({first_line(error)}).") from error
    return Blueprint(card.preset, card.training, reader, weights)
