"""The sound of an audio or video file, decoded by the FFmpeg inside PyAV."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Self

import av
import numpy as np
from numpy.typing import NDArray

from procedural.core.errors import InputError

RATE = 16_000
MAX_HOURS = 12

# A playlist can pose as a recording, and would have FFmpeg open other files and addresses.
_CONTAINERS = "aac,aiff,amr,asf,avi,flac,matroska,mov,mp3,mpeg,mpegts,ogg,wav"

Samples = NDArray[np.float32]


class Sound:
    """One channel at `RATE`. `seconds` is 0 if the file does not say."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        try:
            options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
            self._file = av.open(str(path), container_options=options, metadata_errors="ignore")
        except av.FFmpegError as error:
            raise self._damaged(error) from error
        self.seconds = (self._file.duration or 0) / av.time_base

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def samples(self) -> Iterator[Samples]:
        """A few milliseconds at a time, so that memory does not grow with the length."""
        self._check_length(self.seconds)
        if not self._file.streams.audio:
            return
        resampler, count = av.AudioResampler("flt", "mono", RATE), 0
        try:
            for frame in chain(self._file.decode(audio=0), [None]):  # None empties the resampler.
                for part in resampler.resample(frame):
                    self._check_length((count := count + part.samples) / RATE)
                    yield np.asarray(part.to_ndarray()[0], dtype=np.float32)
        except (av.FFmpegError, ValueError) as error:
            raise self._damaged(error) from error

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_HOURS * 3600:
            raise InputError(f"{self.name}: longer than the limit of {MAX_HOURS} hours. Split it.")

    def _damaged(self, error: Exception) -> InputError:
        cause = getattr(error, "strerror", error)
        return InputError(f"{self.name}: not audio or video that can be read ({cause}).")
