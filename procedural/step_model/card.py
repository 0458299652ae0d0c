"""model.json: what a stored model is, what it learned from, and how well it does."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from procedural.core import storage
from procedural.core.errors import InputError, describe, first_line
from procedural.core.settings import Preset, Training

CARD, FORMAT = "model.json", 1
TOY_LISTS = 1000  # A model that learned from fewer says that it is a toy.

_MAX_CARD_BYTES = 16 << 20


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Figures(Stored):
    """Accuracies, and losses in nats. One is None if the data had no such question."""

    relevance: float | None
    order: float | None
    relevance_loss: float | None
    order_loss: float | None

    @property
    def accuracy(self) -> float:
        return ((self.relevance or 0) + (self.order or 0)) / 2

    @property
    def loss(self) -> float:
        return (self.relevance_loss or 0) + (self.order_loss or 0)

    def __str__(self) -> str:
        known = {"relevance": self.relevance, "order": self.order}
        return ", ".join(
            f"{name} {value:.3f}" for name, value in known.items() if value is not None
        )


class Point(Stored):
    """On the learning curves. `train` is over the updates since the point before."""

    update: int
    train: Figures
    validation: Figures


class Calibration(Stored):
    """Logits are scaled. Those of order are not shifted, which would break their symmetry."""

    relevance_scale: float = Field(default=1, ge=0)
    relevance_shift: float = 0
    order_scale: float = Field(default=1, ge=0)


class Size(Stored):
    tasks: int
    lists: int
    steps: int


class Card(Stored):
    format: Literal[1] = 1
    note: str | None = None
    preset: Preset
    encoder: str | None = Field(description="Where the pretrained weights or vectors came from.")
    files: tuple[str, ...]
    data: dict[str, Size]  # By split, as the scores are.
    scores: dict[str, Figures] = {}
    training: Training
    best_update: int
    curves: tuple[Point, ...]
    trials: tuple[dict[str, Any], ...] = ()  # Of `procedural tune`.
    explained: Calibration = Calibration()  # For lists that have explanations.
    bare: Calibration = Calibration()
    sha256: dict[str, str] = {}  # Of the folder's other files.


def read_card(folder: storage.Location) -> Card:
    location = storage.join(folder, CARD)
    if not storage.exists(location):
        raise InputError(
            f"{folder}: no step model here, since it has no {CARD}. Check the path, or make one"
            " with `procedural train`."
        )
    try:
        fields = from_json(storage.read(location, _MAX_CARD_BYTES).removeprefix(b"\xef\xbb\xbf"))
        if isinstance(fields, dict) and fields.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"{location}: its format is {fields['format']!r}, and this version reads {FORMAT}."
                " Upgrade procedural."
            )
        return Card.model_validate(fields)
    except ValueError as error:
        cause = describe(error) if isinstance(error, ValidationError) else first_line(error)
        raise InputError(f"{location}: not a model's card ({cause}). Copy it again.") from error
