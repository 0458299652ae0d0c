"""`procedural train` and `procedural tune`."""

from argparse import Namespace

from procedural.core import progress, storage
from procedural.core.settings import Settings
from procedural.distributed.training import train_on
from procedural.evaluation.tables import markdown_table
from procedural.sources.articles import Corpus
from procedural.step_model.training.splits import split


def train(options: Namespace, settings: Settings, data: Corpus, validation: Corpus | None) -> None:
    splits = split(data.procedures, validation.procedures if validation else None)
    trials = options.trials if options.command == "tune" else None
    card = train_on(
        splits, options.inputs, options.out, trials, options.workers, options.checkpoints, settings
    ).card
    if card.trials:
        print(markdown_table([_rounded(trial) for trial in card.trials]), end="\n\n")
    print(markdown_table([_rounded({"data": k, **v.model_dump()}) for k, v in card.scores.items()]))
    print("", *filter(None, [card.note]), sep="\n")
    print(progress.printable(f"The model is in {storage.absolute(options.out)}"))


def _rounded(row: dict[str, object]) -> dict[str, object]:
    return {k: f"{v:.3g}" if isinstance(v, float) else v for k, v in row.items() if v is not None}
