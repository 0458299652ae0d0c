"""Corrections to which steps there are, by step id."""

from collections.abc import Sequence
from itertools import pairwise, product

from procedural.core.english import stems
from procedural.core.text import normal_form
from procedural.editing import order
from procedural.editing.draft import Draft, RefusedError
from procedural.graph.ids import new_id
from procedural.graph.model import Step
from procedural.stages.infer.preconditions import MAX_ROUTES


def add(draft: Draft, label: str) -> str:
    _check_free(draft, label, [])
    id = new_id(label, draft.steps)
    draft.steps[id] = Step(id=id, label=label, support=0, by_person=("added",))
    return id


def rename(draft: Draft, id: str, label: str) -> None:
    _check_free(draft, label, [id])
    draft.change(id, label=label)
    draft.mark(id, "renamed")


def drop(draft: Draft, id: str) -> None:
    """What came before it stays before what came after. A way that was only this step goes."""
    dropped = draft.steps[id]
    ends_method = any(draft.steps[other].alternatives for other in dropped.predecessors)
    for step in draft.waiting_for(id):
        others = tuple(term for term in step.requires if id not in term)
        if others and not ends_method:
            draft.change(step.id, requires=others)
        order.bypass(draft, draft.steps[step.id], dropped)
    del draft.steps[id]
    _substitute(draft, [id], None, [])
    draft.reassign([id], lambda _: None)


def pass_on_warnings(draft: Draft, id: str) -> list[str]:
    """To the nearest step that goes with it, and a later one if there is any. Returns a note."""
    step, ids = draft.steps[id], list(draft.steps)
    around = [*ids[ids.index(id) + 1 :], *ids[: ids.index(id)][::-1]]
    if not (step.warnings and around):
        return [f'Its warning "{warning.quote}" went with it.' for warning in step.warnings]
    heir = draft.steps[min(around, key=lambda other: other in step.alternatives)]
    new = [warning for warning in step.warnings if warning not in heir.details]
    draft.change(heir.id, details=(*heir.details, *new))
    listed = ", ".join(f'"{warning.quote}"' for warning in step.warnings)
    return [f'Its warnings are now at "{heir.label}": {listed}.']


def merge(draft: Draft, ids: Sequence[str]) -> None:
    """The first takes the others' mentions and edges."""
    kept, parts = ids[0], [draft.steps[id] for id in ids]
    if any(other in part.alternatives for part in parts for other in ids):
        ways = [term for part in parts for term in part.requires or [()]]
    else:
        ways = [()]
        for part in parts:
            own = [[other for other in term if other not in ids] for term in part.requires or [()]]
            ways = [(*way, *term) for way, term in product(ways, own)]
            if len(ways) > MAX_ROUTES:
                raise RefusedError(f"The step would have more than {MAX_ROUTES} ways to it.")
    draft.wait(kept, ways, [other for part in parts for other in part.after if other not in ids])
    shared = set.intersection(*(set(part.alternatives) for part in parts))
    draft.change(
        kept,
        optional=all(part.optional for part in parts),
        repeats=any(part.repeats for part in parts),
        alternatives=tuple(other for other in parts[0].alternatives if other in shared),
        options=tuple(dict.fromkeys(option for part in parts for option in part.options)),
        details=tuple({(d.kind, d.quote): d for part in parts for d in part.details}.values()),
        wordings=tuple(wording for part in parts for wording in part.wordings),
    )
    draft.mark(kept, "merged")
    for id in ids[1:]:
        del draft.steps[id]
    _substitute(draft, ids, kept, [kept], among=shared)
    draft.reassign(ids, lambda _: kept)
    draft.origins[kept] = ids
    draft.recounted.add(kept)


def split(draft: Draft, id: str, labels: Sequence[str]) -> None:
    """Into a chain. Each mention and detail goes to the part that shares most words with it."""
    whole, places = draft.steps.pop(id), list(draft.graph.steps)
    ids = [add(draft, label) for label in labels]
    words = {part: set(stems(draft.steps[part].label)) for part in ids}

    def nearest(text: str) -> str:
        return max(ids, key=lambda part: len(words[part].intersection(stems(text))))

    _substitute(draft, [id], ids[-1], ids, among=set(whole.alternatives))
    for part in ids:
        details = tuple(detail for detail in whole.details if nearest(detail.quote) == part)
        wordings = tuple(wording for wording in whole.wordings if nearest(wording) == part)
        label = draft.steps[part].label
        own = {"id": part, "label": label, "details": details, "wordings": wordings}
        draft.steps[part] = whole.model_copy(update=own)
        draft.mark(part, "split")
        draft.origins[part] = [id]
    for earlier, later in pairwise(ids):
        draft.wait(later, [[earlier]], [])
    draft.reassign([id], lambda mention: nearest(f"{mention.text} {mention.quote}"))
    draft.recounted.update(ids)
    listed = [new for step in places for new in (ids if step.id == id else [step.id])]
    draft.steps = {new: draft.steps[new] for new in listed}


def _substitute(
    draft: Draft,
    old: Sequence[str],
    new: str | None,
    rivals: Sequence[str],
    among: set[str] | None = None,
) -> None:
    """Steps wait for `new` in place of `old`. Those `among` have `rivals` as alternatives."""

    def swapped(ids: Sequence[str]) -> list[str]:
        return [new if new and id in old else id for id in ids]

    for step in list(draft.steps.values()):
        others = [other for other in step.alternatives if other not in old]
        draft.change(step.id, alternatives=(*others, *(rivals if step.id in (among or ()) else ())))
        if set(old) & set(step.predecessors):
            draft.wait(step.id, [swapped(term) for term in step.requires], swapped(step.after))


def _check_free(draft: Draft, label: str, own: Sequence[str]) -> None:
    for id, step in draft.steps.items():
        if id not in own and normal_form(step.label) == normal_form(label):
            raise RefusedError(f'There is already a step "{step.label}".')
