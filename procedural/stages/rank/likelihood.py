"""Keep the sequences that a language model finds most likely (section 2.4)."""

import math
from collections.abc import Mapping, Sequence

from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Likelihood
from procedural.backends.requests import LikelihoodRequest
from procedural.stages.screen.selection import Selection


def rank(
    selection: Selection,
    sequences: Mapping[str, Sequence[str]],
    keep: float,
    outputs: ModelOutputs,
    *,
    per_token: bool,
) -> Selection:
    """The selection without the least likely sequences."""
    # Section 2.4 asks for a prompt like that of 2.1. There is no description to refer to.
    prompt = f"List down the key steps for {selection.task} using short phrases.\n"
    asked = [
        LikelihoodRequest(about=id, prompt=prompt, text=_as_list(wordings))
        for id, wordings in sequences.items()
    ]
    likelihoods = dict(zip(sequences, outputs.fetch(asked), strict=True))
    unlikely = sequences.keys() - most_likely(likelihoods, keep, per_token=per_token)
    reason = f"its sequence is not among the {keep:.0%} most likely (rank.keep)"
    return selection.without(unlikely, reason)


def most_likely(likelihoods: Mapping[str, Likelihood], keep: float, *, per_token: bool) -> set[str]:
    """The names of the top share, rounded up.

    The paper's plain log-likelihood favours short sequences. Dividing by the tokens does not.
    """

    def score(name: str) -> float:
        found = likelihoods[name]
        return found.log_probability / (found.tokens if per_token else 1)

    ranked = sorted(likelihoods, key=lambda name: (-score(name), name))
    return set(ranked[: math.ceil(round(keep * len(ranked), 9))])


def _as_list(wordings: Sequence[str]) -> str:
    return "\n".join(f"{number}. {wording}" for number, wording in enumerate(wordings, 1))
