"""Corrections to what is said of a step: its warnings, its quotes and its wordings."""

from collections.abc import Callable

from procedural.core.text import normal_form
from procedural.editing.draft import Draft, RefusedError
from procedural.graph.model import Detail, Mention


def warn(draft: Draft, id: str, text: str) -> None:
    step = draft.steps[id]
    if all(normal_form(warning.quote) != normal_form(text) for warning in step.warnings):
        new = Detail(kind="warning", quote=text, source="", by_person=True)
        draft.change(id, details=(new, *step.details))


def unwarn(draft: Draft, id: str, words: str) -> None:
    """Part of a warning is enough, if only one has it."""
    step, wanted = draft.steps[id], normal_form(words)
    found = [one for one in step.warnings if normal_form(one.quote) == wanted]
    found = found or [one for one in step.warnings if wanted in normal_form(one.quote)]
    if len({normal_form(one.quote) for one in found}) != 1:
        problem = "Several warnings of {} have" if found else "No warning of {} has"
        raise RefusedError(f'{problem.format(draft.path([id]))} the words "{words}".')
    draft.change(id, details=tuple(one for one in step.details if one not in found))


def move(draft: Draft, id: str, source: str, words: str | None, onto: str | None) -> None:
    """Take a source's quotes, amounts and times from a step, and give them to another or none."""

    def is_meant(owner: str, quote: str) -> bool:
        return owner == source and normal_form(words or "") in normal_form(quote)

    details = draft.steps[id].details
    moved = [one for one in details if one.kind != "warning" and is_meant(one.source, one.quote)]
    count = _give(draft, lambda owner, said: said.step == id and is_meant(owner, said.quote), onto)
    if not (count or moved):
        having = f' with the words "{words}"' if words else ""
        raise RefusedError(f'{draft.path([id])} has no quote of the source "{source}"{having}.')
    draft.change(id, details=tuple(one for one in details if one not in moved))
    if onto:
        draft.change(onto, details=(*draft.steps[onto].details, *moved))


def teach(draft: Draft, wording: str, id: str) -> None:
    form = normal_form(wording)
    for step in list(draft.steps.values()):
        others = tuple(known for known in step.wordings if normal_form(known) != form)
        draft.change(step.id, wordings=(*others, wording) if step.id == id else others)
    claim(draft, wording, id)


def claim(draft: Draft, wording: str, id: str) -> None:
    """Give a step every line that has just this wording."""
    form = normal_form(wording)
    _give(draft, lambda _, said: normal_form(said.quote) == form, id)


def _give(draft: Draft, is_meant: Callable[[str, Mention], bool], id: str | None) -> int:
    """A list keeps each of its lines, but a transcript has only those that tell a step."""
    count = 0
    for at, source in enumerate(draft.sources):
        mentions = []
        for said in source.mentions:
            if not is_meant(source.id, said):
                mentions.append(said)
                continue
            count += 1
            draft.recounted.update(filter(None, [said.step, id]))
            if said.text == said.quote:
                mentions.append(said.model_copy(update={"step": id}))
            elif id:
                mentions.append(said.model_copy(update={"step": id, "text": draft.steps[id].label}))
        draft.sources[at] = source.model_copy(update={"mentions": tuple(mentions)})
    return count
