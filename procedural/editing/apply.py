"""Applying corrections to a graph, whose steps may have other labels than when they were made."""

from collections.abc import Callable, Sequence

from procedural.core.hashing import digest
from procedural.editing import edits as kinds
from procedural.editing import order, quotes, routes, steps
from procedural.editing.draft import Draft, RefusedError
from procedural.editing.edits import NOW, STEP_KEYS, Edit, wanted_sources
from procedural.graph.evidence import Evidence
from procedural.graph.model import EditReport, SourceReport, Step, TaskGraph
from procedural.query.matches import UnclearStepError
from procedural.query.step_names import Encode, StepNames
from procedural.stages.screen.selection import EXCLUDED

# From a new step, the other steps and the sources, to the sources with its mentions.
Search = Callable[[Step, Sequence[Step], Sequence[SourceReport]], list[SourceReport]]

_REBUILD = "Build the graph again with --edits, to learn the steps and edges anew."


def apply_edits(
    graph: TaskGraph, edits: Sequence[Edit], encode: Encode, search: Search | None = None
) -> TaskGraph:
    """The graph with a report on each edit. One that cannot be made changes nothing.

    Only a build can `search`, and its graph was learned from the sources that the edits want.
    """
    wanted = wanted_sources(edits) if search else None
    for edit in edits:
        try:
            graph, note = _applied(graph, edit, encode, wanted, search)
            report = EditReport(edit=str(edit), applied=True, note=note or None)
        except (RefusedError, UnclearStepError) as error:
            report = EditReport(edit=str(edit), applied=False, note=str(error))
        graph = graph.model_copy(update={"edits": (*graph.edits, report)})
    return graph


def as_kept(edit: Edit, graph: TaskGraph, encode: Encode) -> Edit:
    """With labels for ids: a label can be found again by its meaning, and an id cannot."""
    if isinstance(edit, kinds.Approve):
        return kinds.Approve(approve=_fingerprint(graph))
    names, labels = StepNames(graph, encode), {step.id: step.label for step in graph.steps}

    def label(id: str) -> str:
        found = names.exact(labels[id])
        return labels[id] if found and found.step == id else id

    return _renamed(edit, {name: label(id) for name, id in _ids(edit, names)[0].items()})


def _applied(
    graph: TaskGraph,
    edit: Edit,
    encode: Encode,
    wanted: dict[str, bool] | None,
    search: Search | None,
) -> tuple[TaskGraph, str]:
    draft, names = Draft(graph), StepNames(graph, encode)
    ids, notes = _ids(edit, names)
    notes = [f'"{words}" was taken for {draft.path([ids[words]])}.' for words in notes]
    match edit:
        case kinds.Add():
            if id := names.labelled(edit.add):
                notes.append("The graph has this step already.")
            else:
                id = steps.add(draft, edit.add)
                notes += _look_for(draft, id, search)
            for name in edit.after:
                order.require(draft, ids[name], id)
            for name in edit.before:
                order.require(draft, id, ids[name])
        case kinds.Rename():
            steps.rename(draft, ids[edit.rename], edit.to)
        case kinds.Merge():
            distinct = list(dict.fromkeys(ids[name] for name in edit.merge))
            steps.merge(draft, distinct)
            if edit.to:
                steps.rename(draft, distinct[0], edit.to)
        case kinds.Split():
            steps.split(draft, ids[edit.split], edit.into)
        case kinds.Drop():
            notes += steps.pass_on_warnings(draft, ids[edit.drop])
            steps.drop(draft, ids[edit.drop])
        case kinds.MarkOptional(method=str(method)):
            routes.mark(draft, ids[edit.optional], method, is_required=False)
        case kinds.MarkRequired(method=str(method)):
            routes.mark(draft, ids[edit.required], method, is_required=True)
        case kinds.MarkOptional():
            routes.forget(draft, ids[edit.optional])
            order.make_optional(draft, ids[edit.optional])
        case kinds.MarkRequired():
            notes += routes.caution(draft, ids[edit.required])
            order.make_required(draft, ids[edit.required])
        case kinds.Require():
            order.require(draft, ids[edit.require], ids[edit.before])
        case kinds.Forbid():
            order.forbid(draft, ids[edit.forbid], ids[edit.before])
        case kinds.Warn():
            quotes.warn(draft, ids[edit.warn], edit.text)
        case kinds.Unwarn():
            quotes.unwarn(draft, ids[edit.unwarn], edit.words)
        case kinds.Unquote():
            quotes.move(draft, ids[edit.unquote], edit.source, edit.words, None)
        case kinds.Move():
            quotes.move(draft, ids[edit.move], edit.source, edit.words, ids[edit.onto])
        case kinds.Wording():
            id, other = ids[edit.means], names.labelled(edit.wording)
            if other and other != id:
                steps.merge(draft, [id, other])
            quotes.teach(draft, edit.wording, id)
        case kinds.Approve():
            return _approved(graph, edit.approve), ""
        case _:
            ((source, use),) = wanted_sources([edit]).items()
            notes += _use_source(draft, source, use, wanted)
    return draft.finished(), " ".join(notes)


def _look_for(draft: Draft, id: str, search: Search | None) -> list[str]:
    quotes.claim(draft, draft.steps[id].label, id)
    if search:
        draft.sources = search(draft.steps[id], draft.graph.steps, draft.sources)
        draft.recounted.add(id)
    if Evidence(draft.sources).mentions(id):
        return []
    return ["No source tells it." if search else "The next build looks for it in the sources."]


def _approved(graph: TaskGraph, fingerprint: str) -> TaskGraph:
    if fingerprint not in (NOW, _fingerprint(graph)):
        raise RefusedError("The steps or their order have changed since. Check them again.")
    notes = tuple(note for note in graph.notes if note not in graph.draft)
    return graph.model_copy(update={"draft": (), "notes": notes})


def _fingerprint(graph: TaskGraph) -> str:
    labels = {step.id: step.label for step in graph.steps}
    orders = [(labels[edge.earlier], labels[edge.later]) for edge in graph.edges]
    return digest([sorted(labels.values()), sorted(orders)])[:12]


def _use_source(draft: Draft, id: str, use: bool, wanted: dict[str, bool] | None) -> list[str]:
    """Without a rebuild, only the counts can change."""
    at = next((at for at, source in enumerate(draft.sources) if source.id == id), None)
    if at is None:
        raise RefusedError(f'No source has the id "{id}".')
    source = draft.sources[at]
    if wanted is not None:
        if use and wanted[id] and not source.used:
            raise RefusedError(f"It cannot be used: {source.reason}.")
        return []
    if not use or any(mention.step for mention in source.mentions):
        reason = None if use else EXCLUDED
        draft.sources[at] = source.model_copy(update={"used": use, "reason": reason})
        draft.recounted.update(draft.steps)
    return [_REBUILD]


def _ids(edit: Edit, names: StepNames) -> tuple[dict[str, str], list[str]]:
    """The id for each name in an edit, and the names that were no id or label."""
    values = [value for key, value in edit.written().items() if key in STEP_KEYS]
    given = [name for value in values for name in ([value] if isinstance(value, str) else value)]
    ids, loose = names.certain(given)
    return dict(zip(given, ids, strict=True)), [match.words for match in loose]


def _renamed(edit: Edit, names: dict[str, str]) -> Edit:
    changes = {
        key: names[value] if isinstance(value, str) else tuple(names[name] for name in value)
        for key, value in edit.written().items()
        if key in STEP_KEYS
    }
    return edit.model_copy(update=changes)
