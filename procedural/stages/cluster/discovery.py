"""Stage 2 by default: which groups of wordings are the key steps."""

import math
from collections.abc import Sequence

from procedural.core.english import is_warning
from procedural.core.settings import Settings
from procedural.stages.cluster.linkage import join_neighbours, link
from procedural.stages.cluster.prevalence import heard_shares, spoken_shares
from procedural.stages.cluster.substances import Substances, split_by_method
from procedural.stages.cluster.wordings import Wordings
from procedural.stages.passages import Document, KeyStep

_FINER_CUT = 0.2
_FEWEST_SETTLERS = 4
_FEWEST_HEARERS = 10  # Transcripts. With fewer, the summaries have read most of them already.
_SPOKEN_WEIGHT = 0.3
_SELDOM_HEARD = 0.05  # What several summaries list but hardly anyone says, the model made up.


def discover_steps(
    lists: Sequence[Document],
    summaries: Sequence[Document],
    transcripts: Sequence[Document],
    substances: Substances,
    settings: Settings,
) -> list[KeyStep]:
    """The groups that enough lists and summaries use, or that enough transcripts clearly say."""
    documents, linkage, fine = (
        [*lists, *summaries],
        settings.linkage,
        settings.granularity == "fine",
    )
    wordings = Wordings.of(documents)
    cut = (linkage.cut * len(lists) + linkage.summary_cut * len(summaries)) / len(documents)
    doing = [at for at, text in enumerate(wordings.texts) if not is_warning(text)]
    many = max(_FEWEST_SETTLERS, linkage.min_share * len(lists))
    settled = [at for at in doing if sum(n < len(lists) for n in wordings.documents[at]) >= many]
    groups = link(doing, wordings, cut + _FINER_CUT * fine, linkage, settled)

    scale = 0.5 if fine else 1
    # Of one or two documents nothing can be called an outlier.
    needed = max(2, math.ceil(scale * linkage.min_share * len(documents))) if documents[2:] else 1
    if summaries and len(transcripts) >= _FEWEST_HEARERS:
        listed = [len(wordings.users(group)) for group in groups]
        heard = heard_shares([wordings.key_step(group) for group in groups], transcripts)
        merits = {
            at: listed[at] / len(documents) + heard[at]
            for at in range(len(groups))
            if heard[at] >= scale * (_SELDOM_HEARD if listed[at] >= needed else linkage.min_heard)
        }
        best = sorted(merits, key=lambda at: -merits[at])[: round(linkage.max_steps / scale)]
        groups = [groups[at] for at in sorted(best)]
    else:
        groups = [group for group in groups if len(wordings.users(group)) >= needed]
    if settings.granularity == "coarse":
        groups = join_neighbours(groups, wordings)
    parts = (part for group in groups for part in split_by_method(group, wordings, substances))
    # A label speaks for all sources, so it should not name what only one of them uses.
    bonus = _SPOKEN_WEIGHT * spoken_shares(wordings.texts, transcripts) ** 0.5
    return [wordings.key_step(part, bonus) for part in parts]
