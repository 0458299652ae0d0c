"""Stage 4: keep the sequences that a language model finds most likely (section 2.4)."""

import math
from collections.abc import Mapping, Sequence

from procedural.backends.protocols import Likelihood


def as_list(wordings: Sequence[str]) -> str:
    return "\n".join(f"{number}. {wording}" for number, wording in enumerate(wordings, 1))


def most_likely(likelihoods: Mapping[str, Likelihood], keep: float, *, per_token: bool) -> set[str]:
    """The names of the top share, rounded up.

    The paper's plain log-likelihood favours short sequences. Dividing by the tokens does not.
    """

    def score(name: str) -> float:
        found = likelihoods[name]
        return found.log_probability / (found.tokens if per_token else 1)

    ranked = sorted(likelihoods, key=lambda name: (-score(name), name))
    return set(ranked[: math.ceil(round(keep * len(ranked), 9))])
