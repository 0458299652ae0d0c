"""The frozen word vectors of the paper's network: GloVe's, spaCy's or the sentence encoder's."""

import io
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from procedural.backends.encoder import SentenceEncoder
from procedural.backends.protocols import Vectors
from procedural.core import progress, storage
from procedural.core.errors import InputError, first_line
from procedural.core.procedures import Procedure
from procedural.step_model.networks.network import words

MAX_WORDS = 100_000

_MAX_LINE_BYTES = 1 << 20
_NUMBER = re.compile(rb"[-+]?\.?\d[-+.\deE]*$")
_COUNTS = re.compile(rb"\d+ \d+\s*")  # The header of word2vec's variant.
_ENCODE_BATCH = 2048
_TYPICAL_COMPONENT = 0.4  # As in GloVe, for which the paper's learning rate was chosen.


def count_words(procedures: Iterable[Procedure]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for procedure in procedures:
        counts.update(words(procedure.section or procedure.topic))
        for step in procedure.steps:
            counts.update(words(step.gist) + words(step.explanation or ""))
    return counts


def from_encoder(counts: Counter[str], name: str) -> tuple[list[str], Vectors]:
    """Each word's vector as a sentence. Words seen once stay unknown, so that token is learned."""
    common = counts.most_common(MAX_WORDS)
    vocabulary = [word for word, count in common if count > 1] or list(counts)
    encoder, rows = SentenceEncoder(name), []
    encoder.load()
    with progress.bar(f"Embedding {len(vocabulary):,} words", len(vocabulary)) as advance:
        for at in range(0, len(vocabulary), _ENCODE_BATCH):
            rows.append(encoder.encode(vocabulary[at : at + _ENCODE_BATCH]))
            advance(len(rows[-1]))
    vectors = np.concatenate(rows)
    vectors -= vectors.mean(axis=0)
    return vocabulary, vectors * np.float32(_TYPICAL_COMPONENT / max(vectors.std(), 1e-6))


def pretrained(location: str, wanted: Collection[str]) -> tuple[list[str], Vectors]:
    """From a file in GloVe's format, or from a spaCy pipeline's folder or package."""
    is_package = location.isidentifier() and not Path(location).exists()
    read = from_spacy if is_package or Path(location).is_dir() else from_glove
    words, vectors = read(location, wanted)
    if not any(word in wanted for word in words):
        raise InputError(f"{location}: no vector for any word of the articles. Choose others.")
    return words, vectors


def from_spacy(name: str, wanted: Collection[str]) -> tuple[list[str], Vectors]:
    """The `wanted` words of a pipeline, and its first `MAX_WORDS`."""
    if not find_spec("spacy"):
        raise InputError(
            f"{name}: not a file of vectors. To read a spaCy pipeline, add the vectors extra."
        )
    import spacy

    try:
        vocab = spacy.load(name).vocab
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: neither a file of vectors nor a spaCy pipeline ({first_line(error)})."
            " Check the path, or install the pipeline."
        ) from error
    rows: dict[str, int] = {}
    for key, row in vocab.vectors.key2row.items():
        word = (spelled := vocab.strings[key]).lower()
        is_new = word not in rows and (len(rows) < MAX_WORDS or word in wanted)
        if is_new or (word in rows and spelled == word):  # Texts are read in lower case.
            rows[word] = row
    return list(rows), np.asarray(vocab.vectors.data, dtype=np.float32)[list(rows.values())]


def from_glove(location: str, wanted: Collection[str]) -> tuple[list[str], Vectors]:
    """The `wanted` words of a text file, and its first `MAX_WORDS`, which are the commonest."""
    filesystem, path = storage.resolve(location)
    packed = "gzip" if location.lower().endswith(".gz") else None
    try:
        with filesystem.open(path, "rb", compression=packed) as stream:
            file = io.BufferedReader(stream)  # A remote file's own readline takes no limit.
            found = _parse(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), location, wanted)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{location}: cannot be read ({first_line(error)}). Check the path."
        ) from error
    return list(found), np.array(list(found.values()))


def _parse(lines: Iterable[bytes], name: str, wanted: Collection[str]) -> dict[str, Vectors]:
    """Lines stay bytes so that only ASCII spaces split them: some words hold a no-break space."""
    found: dict[str, Vectors] = {}
    width = 0
    for number, line in enumerate(lines, 1):
        line = line.removeprefix(b"\xef\xbb\xbf")
        if not line.strip() or (not width and _COUNTS.fullmatch(line)):
            continue
        width = width or len(line.split()) - 1
        word = line.split(maxsplit=1)[0].decode(errors="replace").lower()
        if word in found or (len(found) >= MAX_WORDS and word not in wanted):
            continue
        values = line.split()[1:]
        if len(values) > width > 0 and not _NUMBER.match(values[0]):
            continue  # A word with spaces in it, such as ". . .", which no text will ask for.
        try:
            found[word] = np.array(values, dtype=np.float32)
            if not width or len(values) != width or not np.isfinite(found[word]).all():
                raise ValueError
        except ValueError as error:
            raise InputError(
                f"{name}, line {number}: not a word and then {width or 'its'} numbers."
                " Give vectors in GloVe's text format, as UTF-8."
            ) from error
    return found
