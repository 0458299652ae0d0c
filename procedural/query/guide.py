"""The questions that a graph can answer."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import Self

import networkx as nx

from procedural.backends.models import Models
from procedural.backends.protocols import ChatFunction, Encoder, LanguageModel
from procedural.core.errors import InputError
from procedural.core.settings import Settings
from procedural.graph import plans
from procedural.graph.evidence import Evidence, link
from procedural.graph.model import Citation, Detail, Edge, Mention, SourceReport, Step, TaskGraph
from procedural.graph.precedence import Precedence, as_network, is_met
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
        self._precedence = Precedence(graph.steps)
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
        order = self._precedence
        ids, behind, progress = self._progress(done, assume, skip_unclear)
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
        order = self._precedence
        ids, behind, progress = self._progress(done, assume, skip_unclear)
        goal, matches = self._names.certain([] if step is None else [step])
        if step is None:
            chosen = plans.left(order, ids, behind)
        elif (found := plans.route(order, goal[0], ids | behind)) is not None:
            chosen = found
        else:
            raise InputError(f'No way to "{step}" was found that keeps to one method.')
        progress = progress.model_copy(update={"matches": (*progress.matches, *matches)})
        return replies.Plan(plan=self._named(chosen), **dict(progress))

    def check(self, run: Sequence[str]) -> replies.Review:
        """What a recorded run missed or did too early. An unclear line counts as no step."""
        matches = self._names.match(_listed(run))
        ids = [match.step for match in matches]
        unclear = tuple(dict.fromkeys(match for match in matches if match.step is None))
        done = {id for id in ids if id is not None}
        left = self._named(plans.remainder(self._precedence, done))
        missed = tuple(self._missed(step, done, unclear) for step in left)
        out_of_order = list(self._early(ids, done))
        early = tuple(one for one in out_of_order if any(_binds(r.edge) for r in one.reasons))
        mixed = self._precedence.mixed(done)
        return replies.Review(
            ok=not (missed or early or mixed),
            steps=tuple(ids),
            missed=missed,
            early=early,
            unusual=tuple(one for one in out_of_order if one not in early),
            mixed=mixed,
            unclear=unclear,
            matches=tuple(dict.fromkeys(m for m in matches if m.is_loose)),
        )

    def _progress(
        self, reports: Sequence[str], assume: bool, skip_unclear: bool
    ) -> tuple[set[str], set[str], replies.Progress]:
        """The steps that are done, the choices that lie behind them, and how they were found."""
        told, order = self._names.reported(_listed(reports)), self._precedence
        empty = [match for own in told if not any(m.step for m in own) for match in own]
        if empty and not skip_unclear:
            raise UnclearStepError(empty)
        matches = [match for own in told for match in own]
        done = {match.step for match in matches if match.step}
        assumed = order.implied(done) if assume else frozenset()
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

    def _early(self, run: Sequence[str | None], done: set[str]) -> Iterator[Early]:
        """Edges are about the first time that a step is done."""
        steps, rivals = self._precedence.steps, self._precedence.rivals
        so_far: set[str] = set()

        def distance(term: Sequence[str]) -> tuple[int, int, int]:
            never = set(term) - done
            return sum(bool(rivals[id] & done) for id in never), len(never), len(set(term) - so_far)

        for at, id in enumerate(run):
            if id is None or id in so_far:
                continue
            step = steps[id]
            nearest = () if is_met(step, so_far) else min(step.requires, key=distance)
            awaited = dict.fromkeys([*nearest, *(other for other in step.after if other in done)])
            if reasons := [self._reason(other, id) for other in awaited if other not in so_far]:
                yield Early(step=StepName.of(step), at=at, reasons=tuple(reasons))
            so_far.add(id)

    def _missed(self, step: StepName, done: set[str], unclear: Iterable[Match]) -> Missed:
        later = [s.id for s in self._precedence.in_order(done) if (step.id, s.id) in self._edges]
        return Missed(
            step=step,
            support=self._precedence.steps[step.id].support,
            reasons=tuple(self._reason(step.id, other) for other in later),
            quotes=tuple(_quote(*said) for said in self._evidence.mentions(step.id)[:_WITNESSES]),
            perhaps=tuple(
                m.words for m in unclear if any(c.id == step.id for c in m.candidates[:1])
            ),
        )

    def _reason(self, earlier: str, later: str) -> Reason:
        witnesses = self._evidence.witnesses(earlier, later)[:_WITNESSES]
        quotes = (_quote(source, said) for source, *both in witnesses for said in both)
        return Reason(edge=self._edges[earlier, later], quotes=tuple(quotes))

    def _named(self, ids: Set[str]) -> tuple[StepName, ...]:
        return tuple(map(StepName.of, self._precedence.in_order(ids)))

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.graph.sources)


def _binds(edge: Edge) -> bool:
    """Whether it is marked as needed, or else is likely both real and kept to by a run."""
    if edge.necessity and not edge.by_person:
        return edge.necessity == "needed"
    kept = edge.agree / (edge.agree + edge.disagree) if edge.disagree else 1
    return edge.by_person or edge.confidence * kept >= 0.5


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
