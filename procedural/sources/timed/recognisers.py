"""The JSON of AssemblyAI, AWS Transcribe and Deepgram, which time each word."""

from collections.abc import Iterable, Iterator
from typing import Any

from procedural.core.errors import InputError
from procedural.sources.timed.cues import Cue

Word = tuple[float, float, str]

_PAUSE_S, _MOST_WORDS = 1.0, 30
_ASSEMBLY_KEYS = {"audio_url", "audio_duration", "acoustic_model", "speech_model"}


def recognised_cues(content: object, name: str) -> list[Cue] | None:
    """None for JSON of another kind. Its keys are in lower case."""
    try:
        channels = _channels(content) if isinstance(content, dict) else None
        return (
            None if channels is None else [cue for words in channels for cue in _sentences(words)]
        )
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"{name}: each of its words needs a text and its times. Export it again."
        raise InputError(problem) from error


def _channels(content: dict[str, Any]) -> list[Iterable[Word]] | None:
    results = content.get("results")
    if isinstance(results, dict) and "channels" in results:
        return [_deepgram(channel["alternatives"][0]["words"]) for channel in results["channels"]]
    if isinstance(results, dict) and "items" in results:
        return [_aws(results["items"])]
    if content.keys() & _ASSEMBLY_KEYS:
        keys = ("words", "utterances", "sentences", "paragraphs")
        if entries := next((content[key] for key in keys if content.get(key)), None):
            return [
                (
                    (float(one["start"]) / 1000, float(one["end"]) / 1000, one["text"])
                    for one in entries
                )
            ]
    return None


def _deepgram(words: list[dict[str, Any]]) -> Iterator[Word]:
    for word in words:
        yield float(word["start"]), float(word["end"]), word.get("punctuated_word", word["word"])


def _aws(items: list[dict[str, Any]]) -> list[Word]:
    """Punctuation is an item of its own, with no times."""
    words: list[Word] = []
    for item in items:
        text = item["alternatives"][0]["content"]
        if "start_time" in item:
            words.append((float(item["start_time"]), float(item["end_time"]), text))
        elif words:
            words[-1] = (*words[-1][:2], words[-1][2] + text)
    return words


def _sentences(words: Iterable[Word]) -> Iterator[Cue]:
    held: list[Word] = []
    for word in words:
        is_over = held and (
            held[-1][2].endswith((".", "!", "?", "。")) or word[0] - held[-1][1] > _PAUSE_S
        )
        if is_over or len(held) == _MOST_WORDS:
            yield _cue(held)
            held = []
        held.append(word)
    yield from [_cue(held)] if held else []


def _cue(words: list[Word]) -> Cue:
    return Cue(words[0][0], words[-1][1], [" ".join(text for _, _, text in words)])
