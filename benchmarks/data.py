"""The labelled tasks in a data folder, and their scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from procedural import Settings, read_sources
from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.core.settings import THOROUGH_CONTEXT_TOKENS
from procedural.evaluation.methods import Trial
from procedural.evaluation.references import load_reference
from procedural.evaluation.scoring import score
from procedural.evaluation.structure import Figures
from procedural.evaluation.tables import percentages

Row = dict[str, object]


@dataclass(frozen=True)
class Data:
    folder: Path
    cache: str
    tasks: str = "*"  # A pattern for the names of the tasks to run.
    llm: str = Settings().llm  # For the tables of `--effort thorough`.
    llm_url: str | None = None
    vectors: str = "en_core_web_lg"  # For the 2019 paper's network.

    @property
    def thorough(self) -> dict[str, Any]:
        runtime = {"timeout_s": 3600, "concurrency": 16, "context_tokens": THOROUGH_CONTEXT_TOKENS}
        return {"effort": "thorough", "llm": self.llm, "llm_url": self.llm_url, "runtime": runtime}

    def settings(self, **changes: object) -> Settings:
        return Settings.model_validate({"cache": self.cache, "effort": "normal", **changes})

    def trials(
        self, corpus: str, sources: str, *, discover: bool = False, **settings: object
    ) -> list[Trial]:
        """One for each task's folder, which has the `sources` and a `gold.json`."""
        references = sorted((self.folder / corpus).glob(f"{self.tasks}/gold.json"))
        if not references:
            raise SystemExit(f"{self.folder / corpus} has no task")
        return [
            Trial(
                read_sources(reference.parent / sources),
                load_reference(str(reference)),
                self.settings(**settings),
                discover=discover,
            )
            for reference in references
        ]


def mean_scores(trials: Iterable[Trial], method: str) -> dict[str, float]:
    return means(figures_of(trial, method) for trial in trials)


def means(figures: Iterable[Figures]) -> dict[str, float]:
    """Each over the rows that have it."""
    rows = list(figures)
    names = dict.fromkeys(name for row in rows for name in row)
    return percentages({name: mean(row[name] for row in rows if name in row) for name in names})


def figures_of(trial: Trial, method: str) -> Figures:
    found = trial.run(method)
    return score(found, trial.reference, ModelOutputs(Models(trial.settings)))
