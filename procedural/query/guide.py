"""The questions that a graph can answer."""

from collections.abc import Iterable, Sequence, Set
from functools import cache, cached_property
from itertools import groupby, starmap
from typing import Self

import networkx as nx

from procedural.backends.models import Models
from procedural.backends.protocols import ChatFunction, Encoder, LanguageModel
from procedural.core.errors import InputError
from procedural.core.settings import Settings
from procedural.graph import plans
from procedural.graph.conformance import Conformance
from procedural.graph.evidence import Evidence, link
from procedural.graph.model import Citation, Detail, Mention, SourceReport, Step, TaskGraph
from procedural.graph.precedence import as_network
from procedural.query import replies
from procedural.query.matches import Match, UnclearStepError
from procedural.query.replies import Early, Missed, Quote, Reason, StepName
from procedural.query.step_names import StepNames, lazy_encoder, lazy_llm

_WITNESSES = 3


class Guide:
    """Answers questions about one graph.

    A step may be given by its id, its label or other words. Only other words need a model: your
    `llm` if you give one, or else your `encoder`, or else that of `settings`. All but `check` raise
    `UnclearStepError` for words that leave a doubt.
    """

    def __init__(
        self,
        graph: TaskGraph,
        settings: Settings | None = None,
        *,
        llm: LanguageModel | ChatFunction | None = None,
        encoder: Encoder | None = None,
    ) -> None:
        models = Models(settings or Settings(), llm, encoder)
        self.graph = graph
        self._conformance = Conformance(graph)
        self._precedence = self._conformance.order
        self._reason, self._first_quotes = cache(self._find_reason), cache(self._find_quotes)
        self._names = StepNames(graph, lazy_encoder(models), lazy_llm(models))
        self._urls = {source.id: source.url for source in graph.sources}
        self._edges = {(edge.earlier, edge.later): edge for edge in graph.edges}

    @classmethod
    def _with_names(cls, graph: TaskGraph, names: StepNames) -> Self:
        """For the service, whose encoder is another process."""
        guide = cls(graph)
        guide._names = names
        return guide

    def next(
        self, done: Sequence[str] = (), *, assume: bool = False, skip_unclear: bool = False
    ) -> replies.Next:
        """What can be done now.

        Args:
            done: ids, labels, or reports such as "I dug a hole and watered it".
            assume: take as done whatever must have come before those steps.
            skip_unclear: list an entry that tells of no step under `unclear`, and raise no error.
        """
        ids, behind, progress = self._progress(done, assume, skip_unclear)
        order = self._conformance.precedence(ids)
        ready = order.ready(ids, behind)
        left = plans.left(order, ids, behind)
        return replies.Next(
            next=tuple(map(self._next_step, ready)),
            finished=not left and all(step.optional for step in ready),
            left=self._named(left),
            **dict(progress),
        )

    def before(self, step: str) -> replies.Before:
        """What must come before a step, directly or not."""
        (id,), matches = self._names.certain([step])
        order, own = self._precedence, self._precedence.steps[id]
        return replies.Before(
            step=StepName.of(own),
            always=self._named(order.needed[id]),
            sometimes=self._named(order.possible[id] - order.needed[id]),
            if_done=self._named(nx.ancestors(as_network(order.steps), id) - order.possible[id]),
            requires=own.requires,
            reasons=tuple(self._reason(other, id) for other in own.predecessors),
            matches=matches,
        )

    def optional(self) -> replies.Choices:
        """The steps that may be skipped, and those that another method does without."""
        steps, rivals = self._precedence.steps, self._precedence.rivals
        return replies.Choices(
            optional=self._named({id for id in steps if steps[id].optional}),
            alternatives=self._named({id for id in steps if rivals[id]}),
        )

    def plan(
        self,
        step: str | None = None,
        done: Sequence[str] = (),
        *,
        assume: bool = False,
        skip_unclear: bool = False,
    ) -> replies.Plan:
        """The fewest steps that end with `step`. Without it, the rest of the task by one method.

        The other arguments are those of `next`.

        Raises:
            InputError: every way to the step mixes two methods.
        """
        ids, behind, progress = self._progress(done, assume, skip_unclear)
        order = self._conformance.precedence(ids)
        goal, matches = self._names.certain([] if step is None else [step])
        if step is None:
            chosen = plans.left(order, ids, behind)
        elif (found := plans.route(order, goal[0], ids | behind)) is not None:
            chosen = found
        else:
            raise InputError(f'No way to "{step}" was found that keeps to one method.')
        progress = progress.model_copy(update={"matches": (*progress.matches, *matches)})
        return replies.Plan(plan=self._named(chosen), **dict(progress))

    def check(
        self, run: Sequence[str], *, strict: bool = False, exact: bool = False
    ) -> replies.Review:
        """What a recorded run missed or did too early. An unclear line counts as no step.

        Args:
            run: the steps that were done, in order.
            strict: also fail it for a line that is no step, a repeat outside a loop, and a step
                that was not done again after rework.
            exact: take no name for a step by its meaning, as is right for a case of a log.
        """
        return self._review(tuple(self._names.match(_listed(run), exact=exact)), strict)

    def check_account(self, lines: Sequence[str], *, strict: bool = False) -> replies.Review:
        """As `check`, for a run in prose or speech, of which much tells no step."""
        told = [match for own in self._names.reported(_listed(lines)) for match in own]
        steps = (
            next(same) for _, same in groupby(filter(lambda m: m.step, told), lambda m: m.step)
        )
        unclear = tuple(dict.fromkeys(match for match in told if match.candidates))
        return self._review(tuple(steps), strict, unclear)

    def _review(
        self, matches: Sequence[Match], strict: bool, unclear: tuple[Match, ...] = ()
    ) -> replies.Review:
        ids, steps = tuple(match.step for match in matches), self._precedence.steps
        unclear += tuple(dict.fromkeys(match for match in matches if match.step is None))
        found, done = self._conformance.check(ids), {id for id in ids if id}

        def early(at: int, awaited: Sequence[str]) -> Early:
            id = str(ids[at])
            reasons = tuple(self._reason(other, id) for other in awaited)
            return Early(step=StepName.of(steps[id]), at=at, reasons=reasons)

        def placed(at: int) -> replies.Placed:
            return replies.Placed(at=at, words=matches[at].words, step=ids[at])

        audit = found.foreign or found.repeated or found.not_redone
        return replies.Review(
            ok=not (found.missed or found.early or found.mixed or (strict and audit)),
            steps=ids,
            missed=tuple(self._missed(step, done, unclear) for step in self._named(found.missed)),
            early=tuple(starmap(early, found.early)),
            unusual=tuple(starmap(early, found.unusual)),
            mixed=found.mixed,
            foreign=tuple(map(placed, found.foreign if strict else ())),
            repeated=tuple(map(placed, found.repeated if strict else ())),
            not_redone=self._named(found.not_redone) if strict else (),
            unclear=unclear,
            matches=tuple(dict.fromkeys(match for match in matches if match.is_loose)),
        )

    def _progress(
        self, reports: Sequence[str], assume: bool, skip_unclear: bool
    ) -> tuple[set[str], set[str], replies.Progress]:
        """The steps that are done, the choices that lie behind them, and how they were found."""
        told = self._names.reported(_listed(reports))
        empty = [match for own in told if not any(m.step for m in own) for match in own]
        if empty and not skip_unclear:
            raise UnclearStepError(empty)
        matches = [match for own in told for match in own]
        run = [match.step for match in matches if match.step]
        again, order = self._conformance.undone(run), self._conformance.precedence(set(run))
        done = set(run) - again
        assumed = order.implied(set(run)) - again if assume else frozenset()
        progress = replies.Progress(
            matches=tuple(match for match in matches if match.is_loose),
            assumed=self._named(assumed),
            unclear=tuple(match for match in matches if match.step is None),
            mixed=order.mixed(done),
        )
        return done | assumed, order.passed(done | assumed) if assume else set(), progress

    def _next_step(self, step: Step) -> replies.NextStep:
        def quoted(said: Citation | Detail) -> Quote:
            address = link(self._urls.get(said.source), said.start)
            return Quote(
                source=said.source, step=step.id, quote=said.quote, start=said.start, link=address
            )

        warnings = (
            replies.Caution(
                **quoted(one).model_dump(),
                contradicted_by=quoted(one.contradicted_by) if one.contradicted_by else None,
            )
            for one in step.warnings
        )
        quotes = (_quote(*said) for said in self._evidence.clearest(step)[:_WITNESSES])
        name = dict(StepName.of(step))
        return replies.NextStep(**name, warnings=tuple(warnings), quotes=tuple(quotes))

    def _missed(self, step: StepName, done: set[str], unclear: Iterable[Match]) -> Missed:
        later = [s.id for s in self._precedence.in_order(done) if (step.id, s.id) in self._edges]
        return Missed(
            step=step,
            support=self._precedence.steps[step.id].support,
            reasons=tuple(self._reason(step.id, other) for other in later),
            quotes=self._first_quotes(step.id),
            perhaps=tuple(
                m.words for m in unclear if any(c.id == step.id for c in m.candidates[:1])
            ),
        )

    def _find_quotes(self, id: str) -> tuple[Quote, ...]:
        return tuple(_quote(*said) for said in self._evidence.mentions(id)[:_WITNESSES])

    def _find_reason(self, earlier: str, later: str) -> Reason:
        witnesses = self._evidence.witnesses(earlier, later, _WITNESSES)
        quotes = (_quote(source, said) for source, *both in witnesses for said in both)
        return Reason(edge=self._edges[earlier, later], quotes=tuple(quotes))

    def _named(self, ids: Set[str]) -> tuple[StepName, ...]:
        return tuple(map(StepName.of, self._precedence.in_order(ids)))

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.graph.sources)


def _listed(steps: Sequence[str]) -> list[str]:
    if isinstance(steps, str):
        raise InputError(f"Give a list of steps, as in [{steps!r}].")
    return list(steps)


def _quote(source: SourceReport, mention: Mention) -> Quote:
    return Quote(
        source=source.id,
        step=mention.step,
        quote=mention.quote,
        start=mention.start,
        link=link(source.url, mention.start),
    )
