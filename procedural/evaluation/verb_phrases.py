"""A transcript's verb phrases, which one of the paper's baselines uses in place of summaries."""

import re

from textblob.en import parse

from procedural.backends.chats import Span

_TOKEN = re.compile(r"\w+(?:'\w+)?|[.,;!?]")
_TOKENS_AT_ONCE = 400
# Over a letter for each token: a verb, any particle or preposition, and then its noun phrase.
_PHRASE = re.compile(r"Vp{0,2}Nn*")


def verb_phrases(text: str) -> list[Span]:
    tokens = list(_TOKEN.finditer(text))
    letters = "".join(
        _letter(tag, chunk)
        for start in range(0, len(tokens), _TOKENS_AT_ONCE)
        for _, tag, chunk, _ in _parse(tokens[start : start + _TOKENS_AT_ONCE])
    )
    return [
        (tokens[m.start()].start(), tokens[m.end() - 1].end()) for m in _PHRASE.finditer(letters)
    ]


def _parse(tokens: list[re.Match[str]]) -> list[list[str]]:
    [sentence] = parse(" ".join(token[0] for token in tokens), tokenize=False, split=True)
    return list(sentence)


def _letter(tag: str, chunk: str) -> str:
    if chunk.endswith("NP"):
        return "N" if chunk == "B-NP" else "n"
    return "V" if tag.startswith("VB") else "p" if tag in ("IN", "RB", "RP", "TO") else "."
