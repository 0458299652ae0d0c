"""Stage 2 of the paper: key steps as maximal cliques of similar sentences, merged (section 2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import networkx as nx
import numpy as np

from procedural.backends.neighbours import similar_pairs
from procedural.backends.protocols import Vectors
from procedural.core.errors import InputError
from procedural.core.settings import Cliques
from procedural.stages.cluster.wordings import Wordings
from procedural.stages.passages import Document, KeyStep

_LOW_COVERAGE = 0.25


class NoCliqueError(InputError):
    """The method finds no key step in these sources."""


@dataclass(frozen=True)
class _Cluster:
    members: frozenset[int]
    centre: Vectors


def cluster_by_cliques(
    documents: Sequence[Document], settings: Cliques
) -> tuple[list[KeyStep], list[str]]:
    """The key steps, and notes for the user on why some may be missing.

    n sentences can have 3^(n/3) maximal cliques, so each connected group gets a budget.
    """
    wordings = Wordings.of(documents)
    cliques, exhausted = _maximal_cliques(wordings, settings)
    sizes = {clique: int(wordings.counts[list(clique)].sum()) for clique in cliques}
    large = [clique for clique in cliques if sizes[clique] >= settings.min_size]
    if not large:
        raise NoCliqueError(
            f"No clique is large enough: the largest has {max(sizes.values())} similar steps, and"
            f" cliques.min_size is {settings.min_size}. Lower it or cliques.similarity (with"
            " --set), add sources, or use the default preset."
        )
    large.sort(key=lambda clique: (-sizes[clique], sorted(clique)))
    clusters = [_Cluster(clique, wordings.centre(clique)) for clique in large]
    while len(merged := _merge(clusters, wordings, settings)) < len(clusters):
        clusters = merged
    while len(merged := _merge_namesakes(clusters, wordings)) < len(clusters):
        clusters = merged
    notes = []
    if exhausted:
        notes.append(
            f"The search for cliques stopped at its budget of {settings.budget:,}"
            " (cliques.budget), so some key steps may be missing."
        )
    covered = wordings.counts[list(set().union(*large))].sum() / wordings.counts.sum()
    if covered < _LOW_COVERAGE:
        notes.append(
            f"Only {covered:.0%} of the sentences are in a large enough clique, so key steps are"
            " probably missing. Lower cliques.similarity or cliques.min_size."
        )
    return [wordings.key_step(cluster.members) for cluster in clusters], notes


def _maximal_cliques(wordings: Wordings, settings: Cliques) -> tuple[list[frozenset[int]], bool]:
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(range(len(wordings.texts)))
    graph.add_edges_from(similar_pairs(wordings.vectors, settings.similarity))
    cliques: list[frozenset[int]] = []
    exhausted = False
    for component in nx.connected_components(graph):
        search = nx.find_cliques(graph.subgraph(component).copy())
        cliques += map(frozenset, islice(search, settings.budget))
        exhausted |= next(search, None) is not None
    return cliques, exhausted


def _merge(clusters: list[_Cluster], wordings: Wordings, settings: Cliques) -> list[_Cluster]:
    """Each cluster joins the most similar earlier one that seldom shares a sequence with it."""
    kept: list[_Cluster] = []
    centres = np.zeros((len(clusters), len(clusters[0].centre)), dtype=np.float32)
    for cluster in clusters:
        cosines = centres[: len(kept)] @ cluster.centre
        alike = np.flatnonzero(cosines >= settings.merge_similarity).tolist()
        for at in sorted(alike, key=lambda at: -cosines[at]):
            if _overlap(cluster, kept[at], wordings) <= settings.merge_overlap:
                members = cluster.members | kept[at].members
                kept[at] = _Cluster(members, wordings.centre(members))
                break
        else:
            at = len(kept)
            kept.append(cluster)
        centres[at] = kept[at].centre
    return kept


def _merge_namesakes(clusters: list[_Cluster], wordings: Wordings) -> list[_Cluster]:
    """Cliques that share their most typical sentence are one step, whatever else they hold."""
    members: dict[str, frozenset[int]] = {}
    for cluster in clusters:
        label = wordings.key_step(cluster.members).label
        members[label] = members.get(label, frozenset()) | cluster.members
    return [_Cluster(own, wordings.centre(own)) for own in members.values()]


def _overlap(first: _Cluster, second: _Cluster, wordings: Wordings) -> float:
    """How often a sequence has a sentence of each, leaving aside the sentences that they share."""
    own = wordings.users(first.members - second.members)
    other = wordings.users(second.members - first.members)
    return len(own & other) / min(len(wordings.users(c.members)) for c in (first, second))
