"""At `normal`: which groups of wordings in step lists are key steps."""

import math
from collections.abc import Sequence
from statistics import median

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import is_warning
from procedural.core.settings import Settings
from procedural.core.text import normal_form
from procedural.stages.align.line_matching import match_lines
from procedural.stages.cluster.linkage import join_neighbours, link
from procedural.stages.cluster.synonyms import MOST_GROUPS, join_synonyms
from procedural.stages.cluster.wordings import Wordings
from procedural.stages.passages import Document, KeyStep, embed_steps

_FINER_CUT, _SURE_CUT = 0.2, 0.4
# Where few wordings recur, lists also skip steps, and neighbours look like one step.
_USES_OF_A_WORDING, _EVIDENCE, _EVIDENCE_IN_FREE_TEXT = 2, 4.0, 10.0
_FEWEST_SETTLERS, _FEWEST_FOR_CONTEXTS, _OWN_WORDS = 4, 10, 3


def discover_steps(
    lists: Sequence[Document], given: Sequence[KeyStep], settings: Settings, outputs: ModelOutputs
) -> list[KeyStep]:
    """The groups that enough lists use, among the lines that mean none of the given steps."""
    linkage, fine, wordings = settings.linkage, settings.granularity == "fine", Wordings.of(lists)
    taken = _meaning(embed_steps(given, outputs), lists, settings) if given else set()
    doing = [
        at
        for at, text in enumerate(wordings.texts)
        if not (is_warning(text) or normal_form(text) in taken)
    ]
    many = max(_FEWEST_SETTLERS, linkage.min_share * len(lists))
    settled = [at for at in doing if len(wordings.documents[at]) >= many]
    cut = linkage.cut + _FINER_CUT * fine
    # Where each step has many wordings, a common one is no fixed name.
    length = median(len(lines.passages) for lines in lists)
    in_own_words = len(lists) >= _FEWEST_FOR_CONTEXTS and len(doing) > _OWN_WORDS * length
    recur = wordings.counts.mean() >= _USES_OF_A_WORDING
    if in_own_words and recur and len(doing) <= MOST_GROUPS:  # Contexts settle the doubtful ones.
        cut += _SURE_CUT
    groups = link(doing, wordings, cut, linkage, [] if in_own_words else settled)

    # Of one or two lists nothing can be called an outlier.
    share = linkage.min_share * (0.5 if fine else 1)
    needed = max(2, math.ceil(share * len(lists))) if lists[2:] else 1
    if in_own_words and not fine:
        evidence = _EVIDENCE if recur else _EVIDENCE_IN_FREE_TEXT
        groups = join_synonyms(groups, wordings, evidence)
        # A group that is too small to stay may hold strays of several steps.
        parts = ([g] if len(wordings.users(g)) >= needed else [[w] for w in g] for g in groups)
        groups = join_synonyms([part for own in parts for part in own], wordings, evidence)
    groups = [group for group in groups if len(wordings.users(group)) >= needed]
    if settings.granularity == "coarse":
        groups = join_neighbours(groups, wordings)
    return [wordings.key_step(group) for group in groups]


def _meaning(steps: Sequence[KeyStep], lists: Sequence[Document], settings: Settings) -> set[str]:
    return {
        normal_form(lines.passages[at].text)
        for lines in lists
        for at, _ in match_lines(lines, steps, settings.align.min_similarity)
    }
