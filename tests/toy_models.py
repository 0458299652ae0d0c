"""Small real step models, trained in this process on the example articles."""

import torch
from samples import EXAMPLES

from procedural import Settings
from procedural.sources.articles import read_procedures
from procedural.step_model.networks.blueprint import untrained
from procedural.step_model.training.calibration import Trained
from procedural.step_model.training.loop import Loop, count_updates
from procedural.step_model.training.splits import split

ARTICLES = EXAMPLES.parent / "training" / "articles.jsonl"
SHUFFLED = EXAMPLES.parent / "training" / "shuffled.jsonl"


def articles():
    return read_procedures(ARTICLES).procedures


def new_loop(blueprint, splits):
    return Loop(blueprint, count_updates(blueprint, len(splits.train)), torch.device("cpu"))


def run(loop, splits):
    """The outcome after each round."""
    for marks in loop.rounds(splits.train, lambda _: None):
        yield loop.validate(marks, splits.validation)


def trained(**settings):
    splits, chosen = split(articles()), Settings(**settings)
    blueprint = untrained(chosen, splits.train)
    *_, outcome = run(new_loop(blueprint, splits), splits)
    return Trained(blueprint, outcome, "").finish(splits, chosen.encoder, [ARTICLES.name])
