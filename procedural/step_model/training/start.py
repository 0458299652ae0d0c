"""The network that training starts from: a new one, or a stored model to go on with."""

from collections.abc import Sequence
from dataclasses import replace

from procedural.core.errors import InputError
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings
from procedural.step_model.card import read_card
from procedural.step_model.folder import read_blueprint
from procedural.step_model.networks.blueprint import Blueprint, untrained

_SHAPE = ("size", "explanation", "cue_slots", "vectors")  # The settings that its weights fix.


def starting_point(settings: Settings, procedures: Sequence[Procedure]) -> Blueprint:
    folder = settings.training.start_from
    if not folder:
        return untrained(settings, procedures)
    card = read_card(folder)
    if card.preset != settings.preset:
        raise InputError(f"{folder} is of the {card.preset} preset. Add --preset {card.preset}.")
    shape = {name: getattr(card.training, name) for name in _SHAPE}
    for name in sorted(shape.keys() & settings.training.model_fields_set):
        if getattr(settings.training, name) != shape[name]:
            raise InputError(f"{folder} has training.{name}={shape[name]}, which cannot change.")
    training = settings.preset_training.model_copy(update=shape)
    return replace(read_blueprint(folder, card), training=training)
