"""The networks and the loop, without Ray."""

import gzip
from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_models import articles, new_loop, run

from procedural import InputError, ModelError, Settings
from procedural.step_model import scores
from procedural.step_model.card import read_card
from procedural.step_model.networks.batches import asking, whole_lists
from procedural.step_model.networks.blueprint import untrained
from procedural.step_model.networks.word_vectors import pretrained
from procedural.step_model.training.splits import split
from procedural.step_model.training.start import starting_point


@pytest.fixture
def splits():
    return split(articles())


@pytest.fixture
def paper(glove, splits):
    def blueprint(**changes):
        training = {"size": 16, "vectors": glove, "batch_lists": 8, "epochs": 3} | changes
        return untrained(Settings(preset="paper", training=training), splits.train)

    return blueprint


def test_the_paper_preset_has_the_published_settings():
    training = Settings(preset="paper", training={"explanation": "lstm"}).preset_training
    assert (training.size, training.learning_rate, training.dropout) == (500, 0.001, 0)
    assert training.explanation == "full"


@pytest.mark.parametrize("sampler", [whole_lists, asking])
def test_examples_are_labelled_as_their_articles_say(sampler):
    twin = articles()[0].model_copy(update={"section": "Another way"})
    procedures = [twin, *articles()[:7]]
    batch = sampler(procedures, np.random.default_rng(0))
    gists = [step.gist for procedure in batch.procedures for step in procedure.steps]
    owners = [procedures[owner] for owner in batch.owners]
    for task, step, truth in zip(*vars(batch.relevance).values(), strict=True):
        assert truth == (procedures[task].topic == owners[step].topic)
    for a, b, truth in zip(*vars(batch.order).values(), strict=True):
        listed = [step.gist for step in owners[a].steps]
        assert truth == (listed.index(gists[a]) < listed.index(gists[b]))
    assert len(batch.order.truth) >= 8


def test_the_loss_weighs_relevant_and_irrelevant_steps_alike(paper):
    network = paper().network()
    batch = network.examples(articles(), np.random.default_rng(0))
    relevance, order = scores.mark(batch, network(batch))
    for marked in (relevance, order):
        assert float(marked.truth @ marked.weights / marked.weights.sum()) == pytest.approx(0.5)


def test_a_head_equals_its_layers_on_the_joined_vectors(paper):
    head, rows = paper(explanation="none").network().relevance, np.array([2, 0, 2])
    tasks, steps = torch.randn(2, 3, 16, generator=torch.Generator().manual_seed(0))
    joined = torch.nn.Sequential(*head)(torch.cat([tasks[rows], steps], 1))[:, 0]
    assert torch.allclose(head((tasks, rows), (steps, np.arange(3))), joined, atol=1e-6)


def test_the_papers_network_can_learn_a_small_set_by_heart(paper, splits):
    few = replace(splits, train=splits.train[:8], validation=splits.train[:8])
    blueprint = paper(size=32, learning_rate=0.02, epochs=150, validations=1, schedule="linear")
    [outcome] = run(new_loop(blueprint, few), few)
    assert min(outcome.best.validation.relevance, outcome.best.validation.order) > 0.98


@pytest.mark.parametrize(("mode", "lstms"), [("full", 3), ("bag", 2), ("none", 2)])
def test_each_row_of_table_3_learns_and_leaves_the_word_vectors_frozen(paper, splits, mode, lstms):
    blueprint = paper(explanation=mode, learning_rate=0.01, epochs=60)
    blueprint.reader["vocabulary"][blueprint.reader["vocabulary"].index("the")] = "unmet"
    loop = new_loop(blueprint, splits)
    *_, outcome = run(loop, splits)
    network, first, last = loop.network, outcome.curves[0], outcome.curves[-1]
    assert last.train.order_loss < 0.8 * first.train.order_loss
    assert outcome.best.validation.accuracy == max(p.validation.accuracy for p in outcome.curves)
    assert sum(isinstance(part, torch.nn.LSTM) for part in network.modules()) == lstms
    assert torch.equal(network.vectors, blueprint.weights["vectors"])
    assert network.unknown.any()
    bare = [procedure.without_explanations() for procedure in splits.test]
    answers = [scores.answer(network, asking(lists)).order for lists in (splits.test, bare)]
    assert torch.allclose(*answers) == (mode == "none")


def test_padding_does_not_reach_an_lstms_last_state(paper):
    network = paper().network()
    texts = ["boil the water " * 90, "boil", "", "drain the pasta", "zzz unheard of"]
    alone = torch.cat([network.read(network.gist, [text]) for text in texts])
    assert torch.allclose(network.read(network.gist, texts), alone, atol=1e-6)


def test_a_bag_is_the_mean_of_its_words_with_the_unknown_one_among_them(paper):
    network = paper(explanation="bag").network()
    network.unknown.data.fill_(1)
    water = network.vectors[network.ids("water")[0] - 2]
    expected = torch.stack([(2 * water + 1) / 3, 0 * water])
    assert torch.allclose(network.read(None, ["water zzz water", ""]), expected)


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(paper, splits, tmp_path):
    blueprint = paper(validations=3, dropout=0.3)
    unbroken, broken, resumed = (new_loop(blueprint, splits) for _ in range(3))
    list(run(unbroken, splits))
    next(run(broken, splits))
    broken.save(tmp_path)
    resumed.restore(tmp_path)
    assert len(list(run(resumed, splits))) == 2
    assert resumed.outcome.curves == unbroken.outcome.curves
    assert all(map(torch.equal, resumed.network.parameters(), unbroken.network.parameters()))


def test_divergence_is_an_error_and_not_a_model(paper, splits):
    with pytest.raises(ModelError, match="learning_rate"):
        list(run(new_loop(paper(learning_rate=1e30), splits), splits))


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    fair = torch.tensor(rng.normal(0, 2, 5000))
    truth = (torch.tensor(rng.random(5000)) < fair.sigmoid()).double()
    marks = [scores.Marked(said, truth, torch.ones(5000)) for said in (3 * fair + 3, 2 * fair)]
    found = scores.calibrate(marks).model_dump()
    expected = {"relevance_scale": 1 / 3, "relevance_shift": -1, "order_scale": 1 / 2}
    assert found == pytest.approx(expected, rel=0.1)


def test_without_glove_word_vectors_come_from_the_encoder(splits):
    blueprint = untrained(Settings(preset="paper"), splits.train)
    vectors = dict(zip(blueprint.reader["vocabulary"], blueprint.weights["vectors"], strict=True))
    assert vectors["wash"] @ vectors["rinse"] > vectors["wash"] @ vectors["screw"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", b"tea 1 2\npot -3e-1 4\n"),
        ("saved.txt", b"\xef\xbb\xbfTea 1 2 \r\n\r\n. . . 5 6\r\ntea 0 0\r\npot\t-.3\t4"),
        ("word2vec.gz", gzip.compress(b"2 2\ntea 1 2\npot -0.3 4\n", mtime=0)),
    ],
)
def test_gloves_text_format_is_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    words, vectors = pretrained(str(tmp_path / name), {"tea"})
    assert words == ["tea", "pot"]
    assert vectors == pytest.approx(np.array([[1, 2], [-0.3, 4]]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("tea 1 2\npot 3\n", "line 2"),
        ("tea 1 2\npot 3 4 5\n", "line 2"),
        ("tea 1 nan\n", "line 1"),
        ("tea,1,2\n", "line 1"),
        ("pot 1 2\n", "no vector for any word"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, content, cause):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match=cause):
        pretrained(str(tmp_path / "vectors.txt"), {"tea"})


def test_a_spacy_pipeline_gives_its_vectors_and_prefers_lower_case(tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    for word, vector in {"Tea": [9, 9], "Pot": [3, 4], "tea": [1, 2]}.items():
        pipeline.vocab.set_vector(word, np.array(vector, dtype=np.float32))
    pipeline.to_disk(tmp_path / "pipeline")
    words, vectors = pretrained(str(tmp_path / "pipeline"), {"tea"})
    assert dict(zip(words, vectors.tolist(), strict=True)) == {"tea": [1, 2], "pot": [3, 4]}
    for wrong in (str(tmp_path), "no_such_pipeline"):
        with pytest.raises(InputError, match="nor a spaCy pipeline"):
            pretrained(wrong, {"tea"})


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_training_can_start_from_a_stored_model_whose_shape_it_keeps(toy_folders, splits, preset):
    def start(asked=preset, **changes):
        training = {"start_from": toy_folders[preset], **changes}
        return starting_point(Settings(preset=asked, training=training), splits.train)

    blueprint, card = start(learning_rate=0.5), read_card(toy_folders[preset])
    assert (blueprint.training.learning_rate, blueprint.training.size) == (0.5, card.training.size)
    figures = scores.figures(scores.examine(blueprint.network(), splits.validation))
    assert figures.order == pytest.approx(card.scores["validation"].order)
    with pytest.raises(InputError, match=r"training\.size"):
        start(size=3)
    with pytest.raises(InputError, match=f"--preset {preset}"):
        start(({"default", "paper"} - {preset}).pop())
