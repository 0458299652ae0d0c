"""Whether the sources are in a language that the encoder knows."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import is_plainly_english
from procedural.core.errors import DiskFullError
from procedural.core.languages import language_name
from procedural.core.records import Source

_OTHER_SCRIPTS = re.compile("[^\0-\u024f\u1e00-\u1eff]")
_SAMPLED_SOURCES, _CHARACTERS = 60, 1000
_LEAST_SURE, _LEAST_SHARE = 0.9, 0.2


def language_warning(sources: Sequence[Source], outputs: ModelOutputs) -> str | None:
    """For an encoder that may know only English: a warning, if many sources are not in it."""
    sample = sorted(map(_opening, sources[:: len(sources) // _SAMPLED_SOURCES + 1]))
    unsure = [text for text in sample if not is_plainly_english(text)]
    if len(unsure) < _LEAST_SHARE * len(sample):
        return None
    # The identifier unpacks 65 MiB into the temporary folder, which a rerun is spared.
    codes = outputs.remembered("languages", unsure, lambda: " ".join(map(_foreign, unsure)))
    foreign = Counter(codes.split())
    if foreign.total() < _LEAST_SHARE * len(sample):
        return None
    return (
        f"{foreign.total() / len(sample):.0%} of the sources are not in English, most often in"
        f" {language_name(foreign.most_common(1)[0][0])}, and the encoder"
        f" {outputs.models.name('encoder')} may know no other language. Use --encoder multilingual,"
        " or --language."
    )


def _opening(source: Source) -> str:
    text = ". ".join(step.gist for step in source.steps) if source.steps else source.transcript
    return text[:_CHARACTERS].lower()


def _foreign(text: str) -> str:
    """Its language, or nothing if that may be English."""
    latin = _OTHER_SCRIPTS.sub("", text)
    if 2 * sum(map(str.isalpha, latin)) > sum(map(str.isalpha, text)):
        text = latin  # Or a few words in another script would outweigh the rest.
    (language, _), *_ = ranked = _identifier().rank(text)
    return str(language) if 1 - dict(ranked)["en"] > _LEAST_SURE else ""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError as error:
        raise DiskFullError(
            f"The temporary folder has no room for 65 MiB ({error.strerror}). Free some, or set"
            " TMPDIR to another folder."
        ) from error
