"""What a build does for a person's corrections, which needs the sources themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import is_warning, keywords, things
from procedural.core.records import Source
from procedural.core.text import normal_form
from procedural.editing.edits import Edit, Rename, Wording
from procedural.graph.model import Mention, SourceReport, Step, TaskGraph
from procedural.stages.align.search import search_sources
from procedural.stages.lines import embed_lines
from procedural.stages.passages import Document, KeyStep, Occurrence
from procedural.stages.screen.selection import Selection

_LIKELY = 0.5  # Most sources lack a step that no model found, so the usual bar would be too low.


def with_taught_wordings(
    selection: Selection, edits: Sequence[Edit], given: Sequence[str]
) -> Selection:
    """A line that a person has explained is learned from as if it had its step's own words."""
    if not any(isinstance(edit, Wording) for edit in edits):
        return selection
    said = {normal_form(line.gist) for source in selection.lists for line in source.steps or ()}
    said.update(map(normal_form, given))
    before_renaming: dict[str, str] = {}
    meanings: dict[str, str] = {}
    for edit in edits:
        if isinstance(edit, Rename):
            old = before_renaming.get(normal_form(edit.rename), edit.rename)
            before_renaming[normal_form(edit.to)] = old
        elif isinstance(edit, Wording):
            label = before_renaming.get(normal_form(edit.means), edit.means)
            if normal_form(label) in said:
                meanings[normal_form(edit.wording)] = label

    def reworded(source: Source) -> Source:
        lines = tuple(
            line.model_copy(update={"gist": meanings.get(normal_form(line.gist), line.gist)})
            for line in source.steps or ()
        )
        return source.model_copy(update={"steps": lines}) if lines else source

    return (
        replace(selection, sources=tuple(map(reworded, selection.sources)))
        if meanings
        else selection
    )


def with_own_words(graph: TaskGraph, sources: Sequence[Source]) -> TaskGraph:
    """Quotes stay the sources' own words, whatever they were learned as."""
    reports = []
    for report, source in zip(graph.sources, sources, strict=True):
        if source.steps:
            mentions = tuple(
                said.model_copy(update={"text": line.gist, "quote": line.gist})
                for said, line in zip(report.mentions, source.steps, strict=True)
            )
            report = report.model_copy(update={"mentions": mentions})
        reports.append(report)
    return graph.model_copy(update={"sources": tuple(reports)})


@dataclass(frozen=True)
class AddedSteps:
    """Looks in the sources for a step that a person added."""

    sources: Sequence[Source]
    outputs: ModelOutputs

    def __call__(
        self, new: Step, others: Sequence[Step], reports: Sequence[SourceReport]
    ) -> list[SourceReport]:
        """The other steps are searched for too, so that their lines are not taken for this one."""
        settings = self.outputs.models.settings
        align = settings.align.model_copy(update={"min_chance": _LIKELY})
        steps = [KeyStep((step.label,)) for step in (new, *others)]
        tags = search_sources(
            self.sources,
            self._lines,
            steps,
            settings.model_copy(update={"align": align}),
            self.outputs,
        )
        found = {report.id: report for report in reports}
        for source in self.sources:
            lines = self._lines[source.id]
            searched = [one for one in tags[source.id].occurrences if one.step == 0]
            likely = [one for one in searched if _shares_a_thing(new.label, lines.said[one.at])]
            for one in (_word_for_word(new.label, lines) or likely)[:1]:
                found[source.id] = _with_mention(found[source.id], source, new, one)
        return list(found.values())

    @cached_property
    def _lines(self) -> dict[str, Document]:
        return embed_lines(self.sources, self.outputs)


def _word_for_word(label: str, lines: Document) -> list[Occurrence]:
    wanted = set(keywords(label))
    return [
        Occurrence(at, 0, line)
        for at, line in enumerate(lines.passages)
        if wanted <= lines.said[at] and is_warning(line.text) == is_warning(label)
    ]


def _shares_a_thing(label: str, said: set[str]) -> bool:
    return not said.isdisjoint(things(label) or keywords(label))


def _with_mention(
    report: SourceReport, source: Source, step: Step, one: Occurrence
) -> SourceReport:
    mentions, line = list(report.mentions), one.passage
    if any(said.step == step.id for said in mentions):
        return report
    if not source.steps:
        new = Mention(
            step=step.id, text=step.label, quote=line.quote, start=line.start, end=line.end
        )
        here = line.start or 0, line.span[0]
        earlier = sum((m.start or 0, source.transcript.find(m.quote)) <= here for m in mentions)
        mentions.insert(earlier, new)
    elif mentions[one.at].step is None:
        mentions[one.at] = mentions[one.at].model_copy(update={"step": step.id})
    return report.model_copy(update={"mentions": tuple(mentions)})
