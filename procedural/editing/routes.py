"""Corrections to what one method requires."""

from procedural.core.errors import InputError
from procedural.editing import order
from procedural.editing.draft import Draft, RefusedError
from procedural.graph.methods import find_method, methods_of


def mark(draft: Draft, id: str, name: str, *, is_required: bool) -> None:
    """The other methods keep the step as it was."""
    methods, step = methods_of(draft.graph), draft.steps[id]
    try:
        chosen = find_method(methods, name)
    except InputError as error:
        raise RefusedError(str(error)) from error
    if id not in chosen.steps:
        raise RefusedError(f'It is no step of the method "{chosen.label}".')
    due = {m.id for m in methods if id in m.required or (id in m.steps and not step.optional)}
    due = due | {chosen.id} if is_required else due - {chosen.id}
    if not (step.optional or is_required):
        order.make_optional(draft, id)
    draft.methods = list(methods)
    forget(draft, id)
    draft.methods = [
        m.model_copy(update={"required": (*m.required, id)}) if m.id in due else m
        for m in draft.methods
    ]


def forget(draft: Draft, id: str) -> None:
    draft.methods = [
        m.model_copy(update={"required": tuple(other for other in m.required if other != id)})
        for m in draft.methods
    ]


def caution(draft: Draft, id: str) -> list[str]:
    if all(id in method.steps for method in methods_of(draft.graph)):
        return []
    return ["Every method now needs it. To require it in only one, undo this and give --method."]
