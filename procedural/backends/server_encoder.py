"""A sentence encoder behind an OpenAI-compatible server."""

from collections.abc import Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.backends.server import Served

_BATCH = 32  # The most that Text Embeddings Inference takes by default.
_MOST_CHARACTERS = 1000  # Servers refuse a long text, where a local encoder would cut it.


class ServerEncoder(Served):
    def encode(self, texts: Sequence[str]) -> Vectors:
        cut = [text[:_MOST_CHARACTERS].strip() or "." for text in texts]  # Nor do they take none.
        batches = [cut[at : at + _BATCH] for at in range(0, len(cut), _BATCH)]
        found = dict(self._concurrently(self._embed, batches))
        return np.concatenate(
            [found[at] for at in range(len(batches))] or [np.zeros((0, 0), np.float32)]
        )

    def _embed(self, texts: list[str]) -> Vectors:
        with self._explained():
            reply = self._client.embeddings.create(
                model=self._name, input=texts, encoding_format="float"
            )
            rows = [one.embedding for one in sorted(reply.data, key=lambda one: one.index)]
            vectors = np.array(rows, dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
                raise ValueError("it did not give one vector for each text")
            return vectors
