"""The answers to questions, as lines of text."""

from collections.abc import Iterable, Iterator, Sequence

from procedural.core.text import normal_form
from procedural.graph.evidence import cite
from procedural.graph.model import TaskGraph
from procedural.query import replies
from procedural.query.replies import Quote, Reason, StepName

_QUOTES = 2  # With --json there are more.


class AnswerText:
    def __init__(self, graph: TaskGraph) -> None:
        self._labels = {step.id: step.label for step in graph.steps}

    def next(self, reply: replies.Next) -> Iterator[str]:
        for pair in reply.mixed[:1]:
            yield f"You have mixed two methods: {self._listed(pair, 'and')}."
            if reply.left:
                yield f"To finish by one, do: {'; '.join(step.label for step in reply.left)}"
        if reply.finished:
            yield "The task is finished." + (" You may still do:" if reply.next else "")
        for step in reply.next:
            yield self._step(step)
            for warning in step.warnings:
                yield f"  Warning: {warning.quote}"
                if warning.contradicted_by:
                    yield f"    Another source disagrees: {warning.contradicted_by.quote}"
            told = [q for q in step.quotes if normal_form(q.quote) != normal_form(step.label)]
            yield from _quoted(told, "  ")

    def before(self, reply: replies.Before) -> Iterator[str]:
        yield from self._sections(
            "Nothing must come before it.",
            ("Always before it:", reply.always),
            ("Before it, on some ways:", reply.sometimes),
            ("Before it, if they are done:", reply.if_done),
        )
        if len(reply.requires) > 1:
            yield "It can start after any one of:"
            yield from (f"  {self._listed(term, 'and')}" for term in reply.requires)
        if reply.reasons:
            yield "Evidence:"
            yield from self._reasons(reply.reasons, "  ")

    def optional(self, reply: replies.Choices) -> Iterator[str]:
        return self._sections(
            "Every step is required.",
            ("May be skipped:", reply.optional),
            ("Needed by one method only:", reply.alternatives),
        )

    def plan(self, reply: replies.Plan) -> Iterator[str]:
        if not reply.plan:
            yield "Nothing is left to do."
        yield from (f"{at}. {self._step(step)}" for at, step in enumerate(reply.plan, 1))

    def review(self, review: replies.Review) -> Iterator[str]:
        kinds = ["missed", "early", "unusual", "mixed", "foreign", "repeated", "not_redone"]
        kinds += [] if review.foreign else ["unclear"]
        counts = [
            f"{len(found)} {kind.replace('_', ' ')}"
            for kind in kinds
            if (found := getattr(review, kind))
        ]
        yield ", ".join(counts) or "ok"
        for missed in review.missed:
            perhaps = " or ".join(f'"{words}"' for words in missed.perhaps)
            yield f"  Missed: {missed.step.label}{perhaps and ', unless it is '}{perhaps}"
            yield from self._reasons(missed.reasons, "    ")
            yield from _quoted(() if missed.reasons else missed.quotes, "    ")
        for verdict, steps in (("Too early", review.early), ("Perhaps too early", review.unusual)):
            for early in steps:
                yield f"  {verdict}, as step {early.at + 1}: {early.step.label}"
                yield from self._reasons(early.reasons, "    ")
        yield from (f"  Of two methods: {self._listed(pair, 'and')}" for pair in review.mixed)
        for verdict, lines in (("Does not belong", review.foreign), ("Repeated", review.repeated)):
            yield from (f"  {verdict}, as step {line.at + 1}: {line.words}" for line in lines)
        yield from (f"  Not done again after rework: {step.label}" for step in review.not_redone)
        unclear = (match for match in review.unclear if match.candidates or not review.foreign)
        yield from (f"  Unclear: {match.doubt}" for match in unclear)
        yield from (f"  {line}" for line in self.matches(review))

    def matches(self, reply: replies.Reply) -> Iterator[str]:
        for match in reply.matches:
            if match.step and match.by == "meaning":
                yield f'"{match.words}" was taken for "{self._labels[match.step]}".'

    def progress(self, reply: replies.Progress) -> Iterator[str]:
        yield from (f"Not counted: {match.doubt}" for match in reply.unclear)
        if reply.assumed:
            yield f"Assumed to be done: {'; '.join(step.label for step in reply.assumed)}"

    def _step(self, step: StepName) -> str:
        remarks = [
            step.id,
            step.optional and "optional",
            step.alternatives and f"instead of {self._listed(step.alternatives, 'or')}",
        ]
        return f"{step.label}  ({'; '.join(remark for remark in remarks if remark)})"

    def _sections(self, if_none: str, *sections: tuple[str, Sequence[StepName]]) -> Iterator[str]:
        if not any(steps for _, steps in sections):
            yield if_none
        for title, steps in sections:
            if steps:
                yield title
                yield from (f"  {self._step(step)}" for step in steps)

    def _reasons(self, reasons: Iterable[Reason], indent: str) -> Iterator[str]:
        for reason in reasons:
            edge = reason.edge
            basis = "from a person" if edge.by_person else f"{edge.confidence:.0%} confidence"
            pair = self._listed([edge.earlier, edge.later], "comes before")
            yield f"{indent}{pair}: {basis}, {edge.agree} for, {edge.disagree} against"
            if edge.necessity:
                yield f"{indent}  {edge.necessity.title()}: {edge.reason}"
            yield from _quoted(reason.quotes, f"{indent}  ")

    def _listed(self, ids: Iterable[str], word: str) -> str:
        return f" {word} ".join(f'"{self._labels[id]}"' for id in ids)


def _quoted(quotes: Sequence[Quote], indent: str) -> Iterator[str]:
    for said in quotes[:_QUOTES]:
        yield f'{indent}{cite(said.source, said.start)}: "{said.quote}" {said.link or ""}'.rstrip()
