"""The bodies of requests and replies. Those of questions are in `query.replies`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from starlette.responses import Response

from procedural.core.procedures import Procedure
from procedural.core.records import MAX_KEY_STEPS, Record
from procedural.service import limits

Text = Annotated[str, StringConstraints(min_length=1, max_length=limits.TEXT_CHARACTERS)]
Run = Annotated[list[Text], Field(max_length=limits.RUN_STEPS)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Progress(Body):
    done: Run = Field(default=[], description="Each by id, by label or in your own words.")
    assume: bool = Field(default=False, description="Take as done what must have come before.")
    skip_unclear: bool = Field(default=False, description="Go on without words that name no step.")


class Target(Body):
    step: Text


class Goal(Progress):
    step: Text | None = Field(default=None, description="Without it, the whole task.")


class Recording(Body):
    steps: Run
    strict: bool = Field(default=False, description="Also fail foreign steps and wrong repeats.")
    exact: bool = Field(default=False, description="Take no name for a step by its meaning.")


class ExplainedStep(Body):
    gist: Text
    explanation: str | None = Field(default=None, max_length=limits.EXPLANATION_CHARACTERS)


class StepList(Body):
    task: Text
    steps: list[Text | ExplainedStep] = Field(min_length=1, max_length=MAX_KEY_STEPS)

    def procedure(self) -> Procedure:
        return Procedure(id="", **self.model_dump(include={"task", "steps"}))


class Shuffled(StepList):
    task: str = Field(default="", max_length=limits.TEXT_CHARACTERS)
    ambiguous: Annotated[float, Field(ge=0, le=1)] | Literal["auto"] = 0.0
    time_limit_s: float | None = Field(default=None, gt=0, le=limits.SOLVER_S)


class Texts(Body):
    texts: list[Text] = Field(min_length=1, max_length=limits.EMBEDDED_TEXTS)


class Summary(Record):
    task: str
    slug: str
    sources: int
    used: int
    steps: int


class Listing(Record):
    graphs: list[Summary]


class Hit(Summary):
    score: float = Field(description="The cosine of the task and the query.")


class Hits(Record):
    graphs: list[Hit]


class FromModel(Record):
    model: str = Field(description="It changes when the model does.")


class Relevance(FromModel):
    relevance: list[float]


class Order(FromModel):
    order: list[int]
    pairs: list[tuple[int, int]]
    status: Literal["optimal", "timed_out"]
    confidence: float
    ordered: bool


class Embeddings(FromModel):
    embeddings: list[list[float]]


class Status(Record):
    status: Literal["ok"] = "ok"


def as_json(reply: BaseModel) -> Response:
    """FastAPI would validate a reply again, in another thread."""
    return Response(reply.model_dump_json(), media_type="application/json")
