"""Relevance, order and embeddings from the step model."""

from fastapi import APIRouter, Response

from procedural.core.settings import Ordering
from procedural.service import limits, schemas
from procedural.service.schemas import as_json
from procedural.service.workers import Workers


def model_routes(workers: Workers, ordering: Ordering) -> APIRouter:
    routes = APIRouter(tags=["model"])

    @routes.post("/relevance", response_model=schemas.Relevance)
    async def relevance(body: schemas.StepList) -> Response:
        """For each step, the probability that it is of the task."""
        model, found = await workers.predict(body.procedure())
        return as_json(schemas.Relevance(model=model, relevance=found["relevance"].tolist()))

    @routes.post("/order", response_model=schemas.Order)
    async def order(body: schemas.Shuffled) -> Response:
        """The likeliest partial order of the steps, as `procedural order` gives it."""
        model, found = await workers.predict(body.procedure())
        seconds = body.time_limit_s or min(ordering.time_limit_s, limits.SOLVER_S)
        settings = ordering.model_copy(update={"time_limit_s": seconds})
        decided = await workers.decide(found["before"], body.ambiguous, settings)
        return as_json(schemas.Order(model=model, **decided))

    @routes.post("/embeddings", response_model=schemas.Embeddings)
    async def embeddings(body: schemas.Texts) -> Response:
        """The model's vector for each text, read as the name of a task."""
        model, vectors = await workers.embed(body.texts)
        return as_json(schemas.Embeddings(model=model, embeddings=vectors.tolist()))

    return routes
