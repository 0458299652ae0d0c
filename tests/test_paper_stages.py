import numpy as np
import pytest
from samples import document, key_step

from procedural import InputError
from procedural.backends.neighbours import similar_pairs
from procedural.backends.protocols import Likelihood
from procedural.core.settings import Cliques
from procedural.stages.align.greedy import align_greedily, closest_wordings
from procedural.stages.cluster.cliques import cluster_by_cliques
from procedural.stages.rank.likelihood import most_likely


def at_angle(degrees):
    return [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]


def clusters(documents, **settings):
    steps, _ = cluster_by_cliques(documents, Cliques(**settings))
    return sorted(sorted(step.wordings) for step in steps)


def test_similar_pairs_go_by_cosine_whatever_the_length():
    vectors = np.array([at_angle(0), at_angle(20), at_angle(40), at_angle(0)], dtype=np.float32)
    scaled = vectors * np.array([[0.1], [5], [30], [2]], dtype=np.float32)
    assert list(similar_pairs(scaled, 0.9)) == [(0, 1), (0, 3), (1, 2), (1, 3)]
    assert list(similar_pairs(scaled, 1.0)) == [(0, 3)]


def test_a_clique_needs_more_than_five_sentences():
    documents = [document(a=at_angle(0), b=at_angle(90))] * 5 + [document(a2=at_angle(5))]
    assert clusters(documents) == [["a", "a2"]]


def test_a_chain_of_similar_sentences_is_not_a_clique():
    documents = [document(**{f"w{n}": at_angle(20 * n)}) for n in range(6)]
    with pytest.raises(InputError, match=r"largest has 2 .* cliques\.min_size is 6"):
        clusters(documents)


def test_similar_cliques_merge_unless_they_share_sequences():
    a, b = {"a": at_angle(0)}, {"b": at_angle(35)}
    assert clusters([document(**a)] * 6 + [document(**b)] * 6) == [["a", "b"]]
    assert clusters([document(**a, **b)] * 6) == [["a"], ["b"]]


def test_the_search_stops_at_its_budget():
    # 20 triples, each sentence similar to all outside its own: 3^20 maximal cliques.
    vectors = np.zeros((60, 41))
    vectors[:, 0] = np.sqrt(0.92)
    for n in range(60):
        vectors[n, 1 + 2 * (n // 3) :][:2] = np.sqrt(0.08) * np.array(at_angle(120 * n))
    documents = [document(**{f"w{n}": vector}) for n, vector in enumerate(vectors)]
    steps, [note] = cluster_by_cliques(documents, Cliques(budget=500))
    assert "budget of 500" in note
    assert len(steps) == 1


def test_cliques_around_one_sentence_are_one_step():
    around = {f"w{n}": np.append(np.sqrt(0.91), np.sqrt(0.09) * v) for n, v in enumerate(np.eye(8))}
    assert len(clusters([document(hub=np.eye(9)[0], **around)] * 6)) == 1


def test_cliques_that_cover_few_sentences_name_the_setting():
    common, *rare = np.eye(31)
    documents = [document(a=common)] * 6 + [document(**{f"w{n}": v}) for n, v in enumerate(rare)]
    [note] = cluster_by_cliques(documents, Cliques())[1]
    assert "Only 17%" in note
    assert "cliques.similarity" in note
    assert cluster_by_cliques(documents[:7], Cliques())[1] == []


def test_algorithm_1_takes_the_best_pair_first_and_each_step_once():
    steps = [key_step(a=at_angle(0), a2=at_angle(28)), key_step(b=at_angle(90))]
    summary = document(near=at_angle(35), nearest=at_angle(30), opposite=at_angle(200))
    alignment = align_greedily(summary, steps, 0)
    assert alignment == [(0, 1), (1, 0)]
    assert closest_wordings(summary, alignment, steps) == ["b", "a2"]
    assert align_greedily(document(opposite=at_angle(200)), steps, 0) == []


def test_ranking_keeps_the_top_share_by_total_or_by_token():
    scores = {
        "short": Likelihood(-10, 2),
        "long": Likelihood(-40, 40),
        "b": Likelihood(-20, 10),
        "c": Likelihood(-30, 10),
    }
    assert most_likely(scores, 0.75, per_token=False) == {"short", "b", "c"}
    assert most_likely(scores, 0.75, per_token=True) == {"long", "b", "c"}
    assert most_likely({"only": Likelihood(-1, 1)}, 0.75, per_token=False) == {"only"}
