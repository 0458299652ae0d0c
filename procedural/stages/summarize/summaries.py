"""A language model lists the steps of each transcript, as plain lines."""

from collections.abc import Mapping, Sequence

from procedural.backends.chats import Answer, ChatRequest
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Chat
from procedural.core.records import Source
from procedural.stages.summarize.parsing import parse_steps

CHARACTERS_A_TOKEN, _TOKENS_BESIDE_TEXT = 4, 300

EXAMPLE_TASK = "hang a picture"
_EXAMPLE_TRANSCRIPT = (
    "hi all today we're hanging a picture so I've measured the wall and I'll mark the spot never"
    " drill near a socket now drill your hole and push a plug in then the screw goes in okay peel"
    " the film off the glass pop the frame on the screw and check it's level thanks for watching"
)
_EXAMPLE_STEPS = """\
1. Measure the wall
2. Mark the spot
3. Drill a hole
4. Insert the plug
5. Drive in the screw
6. Peel off the film
7. Hang the frame
8. Check the level"""
_SHORT_PHRASES = (
    " Give one action a line, as a verb and its object, in 2 to 5 words."
    " Leave out tips and warnings."
)
_PUBLISHED = "\n\nBased on this description list down the key steps for {task} using short phrases."
_REQUEST = (
    '\n\nList the steps of "{task}" that this transcript describes, in order, from first to last.'
    + _SHORT_PHRASES
)
_GUESS = (
    'Without a transcript, list 20 steps of "{task}" as how-to videos show it, in order, from the'
    " first preparation to the end." + _SHORT_PHRASES
)


class SummaryRequest(ChatRequest):
    kind = "summaries"


def summarize_as_published(
    task: str, transcripts: Sequence[Source], outputs: ModelOutputs
) -> dict[str, Answer]:
    """The transcript, then the query of Logeswaran et al. 2023, section 2.1.

    Chat models answer that query in long sentences, which form no cliques at the paper's cosine.
    A worked example and a limit of words bring out phrases as short as InstructGPT's.
    """
    query, example = _PUBLISHED, Chat()
    if outputs.models.settings.summarize.short_phrases:
        query += _SHORT_PHRASES
        example = (_EXAMPLE_TRANSCRIPT + query.format(task=EXAMPLE_TASK), _EXAMPLE_STEPS)
    after = query.format(task=task)
    requests = [
        summary_request(s.id, example, "", s.transcript, after, outputs) for s in transcripts
    ]
    return {s.id: answer for s, answer in zip(transcripts, outputs.fetch(requests), strict=True)}


def summarize_and_guess(
    task: str, texts: Mapping[str, str], outputs: ModelOutputs
) -> tuple[dict[str, Answer], Answer]:
    """The summaries, and the steps that the model expects of the task, which summaries may miss.

    Without the worked example, small models write long, compound steps.
    """
    asked = f"Transcript:\n{_EXAMPLE_TRANSCRIPT}{_REQUEST.format(task=EXAMPLE_TASK)}"
    example, after = (asked, _EXAMPLE_STEPS), _REQUEST.format(task=task)
    requests = [
        summary_request(id, example, "Transcript:\n", t, after, outputs) for id, t in texts.items()
    ]
    guessing = summary_request(task, example, "", _GUESS.format(task=task), "", outputs)
    *summaries, guess = outputs.fetch([*requests, guessing])
    return dict(zip(texts, summaries, strict=True)), guess


def summary_cost(texts: Sequence[str]) -> int:
    """About how many tokens are read and written."""
    return sum(len(text) // CHARACTERS_A_TOKEN + _TOKENS_BESIDE_TEXT for text in texts)


def listed_steps(summary: Answer) -> list[list[str]]:
    """The steps of each part."""
    return [parse_steps(part.reply) for part in summary.parts]


def summary_request(
    about: str, example: Chat, before: str, text: str, after: str, outputs: ModelOutputs
) -> SummaryRequest:
    settings = outputs.models.settings
    if language := settings.language_name:
        after += f" Write every step in {language}, and in no other language."
    return SummaryRequest(
        about=about,
        doing="Summarising",
        example=example,
        before=before,
        text=text,
        after=after,
        reply_tokens=settings.summarize.reply_tokens,
        context_tokens=settings.runtime.context_tokens,
    )
