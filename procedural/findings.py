"""What is known of one task so far. It is plain data, which each phase of the pipeline adds to."""

from dataclasses import dataclass, field

from procedural.graph.model import SummaryReport
from procedural.records import Source
from procedural.runs import Run
from procedural.settings import Settings
from procedural.steps.accounts import Account, Alignment, KeyStep
from procedural.steps.summarize import Summary


@dataclass
class Findings:
    """Every dict is by source id."""

    task: str
    settings: Settings
    sources: list[Source]  # Sorted by id, so that the order of the input does not matter.
    given_steps: tuple[str, ...]
    left_out: dict[str, str]
    summaries: dict[str, Summary] = field(default_factory=dict)
    reports: dict[str, SummaryReport] = field(default_factory=dict)
    listed: dict[str, Account] = field(default_factory=dict)  # Step lists and grounded summaries.
    windows: dict[str, Account] = field(default_factory=dict)  # The other transcripts.
    steps: list[KeyStep] = field(default_factory=list)
    alignments: dict[str, Alignment] = field(default_factory=dict)
    ranked: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def is_paper(self) -> bool:
        return self.settings.preset == "paper"

    def used(self) -> list[Source]:
        return [source for source in self.sources if source.id not in self.left_out]

    def transcripts(self) -> list[Source]:
        return [source for source in self.used() if not source.steps]

    def account(self, source_id: str) -> Account:
        return self.listed[source_id] if source_id in self.listed else self.windows[source_id]

    def runs(self) -> list[Run]:
        """One for each source that is used and aligned."""
        aligned = (self.alignments[s.id] for s in self.used() if s.id in self.alignments)
        return [tuple(dict.fromkeys(alignment.values())) for alignment in aligned]
