"""The rows of Table 1 of Logeswaran et al. 2023, and our default, each run on the same sources."""

from collections.abc import Sequence
from dataclasses import dataclass

from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.core.errors import InputError
from procedural.core.records import Source
from procedural.core.settings import Rank, Settings
from procedural.evaluation.outline import Outline
from procedural.evaluation.references import Grouping, Reference, Videos
from procedural.evaluation.verb_phrases import verb_phrases
from procedural.graph.model import TaskGraph
from procedural.pipeline.assembly import assemble
from procedural.pipeline.building import build
from procedural.pipeline.checks import given_labels
from procedural.pipeline.paper import align_rank_and_infer
from procedural.stages.infer.decision_trees import infer_with_trees
from procedural.stages.lines import quote
from procedural.stages.passages import embed, embed_steps, given_steps
from procedural.stages.screen.selection import select
from procedural.stages.windows import embed_sources

METHODS = ("sentences", "verb-phrases", "summaries", "paper", "true-sequences", "default")


@dataclass(frozen=True)
class Trial:
    """One task's sources and reference. With `discover`, the reference's steps are not given."""

    sources: Sequence[Source]
    reference: Reference
    settings: Settings
    task: str | None = None
    discover: bool = False

    @property
    def steps(self) -> list[str] | None:
        if self.discover or isinstance(self.reference, Grouping):
            return None
        return self.reference.labels

    def methods(self) -> list[str]:
        """Those that can run here."""
        spoken = any(source.transcript and not source.steps for source in self.sources)
        needs = {
            "sentences": spoken and self.steps,
            "verb-phrases": spoken and self.steps,
            "summaries": spoken,
            "true-sequences": isinstance(self.reference, Videos) and self.steps,
        }
        return [method for method in METHODS if needs.get(method, True)]

    def run(self, method: str) -> Outline:
        """The graph that one of `methods` gives."""
        if method == "true-sequences":
            return self._from_true_sequences()
        changes: dict[str, object] = {"preset": "default" if method == "default" else "paper"}
        if method != "default":
            changes |= {"model": None, "add_steps": False}
        if method != "paper":
            changes["rank"] = Rank(keep=1)
        settings = self.settings.model_copy(update=changes)
        if method in ("sentences", "verb-phrases"):
            graph = self._without_summaries(settings, phrases=method == "verb-phrases")
        else:
            task = self.task or self.reference.task
            graph = build(self.sources, task=task, steps=self.steps, settings=settings)
        return Outline.parse(graph.model_dump(mode="json"))

    def _without_summaries(self, settings: Settings, *, phrases: bool) -> TaskGraph:
        """The paper's later stages, on the transcripts' own words."""
        selection = select(self.sources, self.task or self.reference.task, {})
        outputs = ModelOutputs(Models(settings))
        sequences = embed_sources(selection.used, settings.evidence, outputs)
        if phrases:
            said = {
                s.id: tuple(quote(s, verb_phrases(s.transcript))) for s in selection.transcripts
            }
            sequences |= zip(said, embed(said.values(), outputs), strict=True)
            silent = [id for id, passages in said.items() if not passages]
            selection = selection.without(silent, "it has no verb phrase")
            sequences = {source.id: sequences[source.id] for source in selection.used}
        steps = embed_steps(given_steps(given_labels(self.steps)), outputs)
        result = align_rank_and_infer(selection, sequences, steps, settings, outputs)
        return assemble(result, outputs)

    def _from_true_sequences(self) -> Outline:
        videos = self.reference
        assert isinstance(videos, Videos), "only they have sequences"
        runs = [videos.run(source.id) for source in self.sources if source.id in videos.spans]
        if not any(runs):
            raise InputError("The reference has no spans for any of these sources.")
        found = infer_with_trees(runs, len(videos.labels), self.settings.trees)
        return Outline(videos.task, videos.labels, found.requires)
