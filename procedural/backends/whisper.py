"""Speech to timed text, by a Whisper model that transformers runs."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, WhisperForConditionalGeneration, WhisperProcessor

from procedural.backends import devices, hub
from procedural.backends.sound import RATE, Samples, Sound
from procedural.core import progress
from procedural.core.errors import InputError, first_line
from procedural.core.records import Segment

_WINDOW, _LATEST_CUT = 30 * RATE, 8 * RATE  # Whisper hears 30 s at a time.
_BEAT = RATE // 5
_SILENCE = 1e-3


class Whisper:
    """It decodes each window alone and greedily, so a loop cannot spread and a rerun is equal."""

    def __init__(self, name: str) -> None:
        folder = hub.locate(name).download()
        try:
            if AutoConfig.from_pretrained(folder).model_type != "whisper":
                raise ValueError("it is of another kind")
            self._processor: Any = WhisperProcessor.from_pretrained(folder)
            model: Any = WhisperForConditionalGeneration.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32
            )
        except hub.LOAD_ERRORS as error:
            raise InputError(f"{name} is not a Whisper model: {first_line(error)}") from error
        self._model = model.to("cuda" if devices.can_use_cuda() else "cpu")

    def transcribe(self, sound: Sound) -> Iterator[Segment]:
        start = 0.0
        with progress.bar(f"Transcribing {PurePath(sound.name).name}", sound.seconds) as advance:
            for window in _windows(sound.samples()):
                seconds = len(window) / RATE
                # Whisper invents words for silence, and dates the first speech from before it.
                if len(loud := np.flatnonzero(np.abs(window) > _SILENCE)):
                    first = max(0, int(loud[0]) - _BEAT)
                    yield from self._segments(window[first:], start + first / RATE, start + seconds)
                start += seconds
                advance(seconds)

    def _segments(self, window: Samples, start: float, end: float) -> Iterator[Segment]:
        heard = self._processor(
            window, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        ).to(self._model.device)
        knows_languages = getattr(self._model.generation_config, "is_multilingual", False)
        with torch.inference_mode():
            written = self._model.generate(
                **heard,
                task="transcribe" if knows_languages else None,
                return_timestamps=True,
                return_segments=True,
            )
        for segment in written["segments"][0]:
            text = self._processor.decode(segment["tokens"], skip_special_tokens=True).strip()
            first, last = (min(end, start + float(segment[key])) for key in ("start", "end"))
            if text and first < end:
                yield Segment(start=round(first, 2), end=round(max(first, last), 2), text=text)


def _windows(parts: Iterable[Samples]) -> Iterator[Samples]:
    """Each is cut at the quietest moment near its end, and so between words."""
    held, count = [], 0
    for part in parts:
        held.append(part)
        count += len(part)
        while count > _WINDOW:
            samples, earliest = np.concatenate(held), _WINDOW - _LATEST_CUT
            loudness = np.abs(samples[earliest:_WINDOW]).reshape(-1, _BEAT).sum(axis=1)
            cut = earliest + int(loudness.argmin()) * _BEAT + _BEAT // 2
            yield samples[:cut]
            held, count = [samples[cut:]], count - cut
    if count:
        yield np.concatenate(held)
