"""Every setting and its default. `docs/settings.md` says what each one means."""

import difflib
import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from procedural.core.errors import InputError, describe
from procedural.core.languages import is_english, language_code, language_name

# A twelfth of the size of the paper's GPT-2 XL. Its Table 3 finds that size matters little.
PAPER_PRESET_RANKER = "openai-community/gpt2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
THOROUGH_CONTEXT_TOKENS = 16_384
_VLLM_PARALLELISM = (
    "tensor_parallel_size",
    "pipeline_parallel_size",
    "prefill_context_parallel_size",
)


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a URL such as http://127.0.0.1:8000/v1")
    return url


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _encoder(name: str) -> str:
    return MULTILINGUAL_ENCODER if name.lower() == "multilingual" else name


def _path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Share = Annotated[float, Field(ge=0, le=1)]
Chance = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Weight = Annotated[float, Field(ge=0)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text)]
Url = Annotated[str, AfterValidator(_http_url)]
Granularity = Literal["coarse", "normal", "fine"]
Precision = Literal["auto", "float32", "bfloat16", "int8"]
Preset = Literal["default", "paper"]
# "lstm" is the 2019 paper's name for reading the explanation in full.
Explanation = Annotated[
    Literal["full", "bag", "none"], BeforeValidator(lambda mode: "full" if mode == "lstm" else mode)
]


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _suggest_for_unknown(cls, values: Any) -> Any:
        for name in values if isinstance(values, Mapping) else ():
            if name not in cls.model_fields:
                close = difflib.get_close_matches(str(name), cls.model_fields, n=1)
                choices = ", ".join(cls.model_fields)
                hint = f"Did you mean {close[0]}?" if close else f"Choose from {choices}."
                raise ValueError(f"unknown setting {name!r}. {hint}")
        return values


class Runtime(Group):
    backend: Literal["auto", "transformers", "vllm"] = "auto"
    precision: Precision = "auto"
    context_tokens: int = Field(default=4096, ge=128)
    batch_tokens: Count = 8192
    vllm: dict[str, Any] = Field(default_factory=dict)
    timeout_s: float = Field(default=300, gt=0)
    retries: int = Field(default=5, ge=0)
    concurrency: Count = 4

    @model_validator(mode="after")
    def _vllm_sizes_are_counts(self) -> Self:
        for name in _VLLM_PARALLELISM:
            if type(size := self.vllm.get(name, 1)) is not int or size < 1:
                raise ValueError(f"vllm.{name} must be a whole number of GPUs, from 1")
        return self

    @property
    def vllm_gpus(self) -> int:
        """How many GPUs one engine spans."""
        return math.prod(int(self.vllm.get(name, 1)) for name in _VLLM_PARALLELISM)


class Screen(Group):
    min_closeness: Share = 0.4
    min_gap: Weight = 0.06


class Summarize(Group):
    sample: Count = 12
    excerpt_words: Count = 300
    outlines: Count = 48
    reword: bool = True
    short_phrases: bool = True
    reply_tokens: Count = 320


class Evidence(Group):
    window_words: Count = 12
    window_stride: Count = 4
    min_support: Share = 0.38


class Linkage(Group):
    cut: float = -0.08
    summary_cut: float = 0.05
    centring: Share = 0.7
    position_weight: Weight = 0.5
    same_source_weight: Weight = 0.15
    max_shared: Share = 0.4
    verb_weight: Weight = 0.25
    opposite_weight: Weight = 0.5
    min_share: Share = 0.2
    min_heard: Share = 0.4
    max_steps: Count = 20


class Align(Group):
    min_share: Share = 0.1
    min_similarity: Share = 0.6
    min_chance: Share = 0.27
    min_support: Share = 0.28
    min_backing: Share = 0.4
    order_weight: Share = 0.5
    min_learning_sources: Count = 16
    listed_weight: Count = 4


class Sampler(Group):
    chains: Count = 2
    moves_per_step: Count = 1500
    edge_cost: Weight = 3.0
    likeness_weight: Weight = 0.8
    sink_cost: Weight = 4.0
    momentum: float = Field(default=1.5, ge=1, le=100)
    max_disagreement: Share = 0.3
    min_noise: Chance = 0.001
    max_noise: Chance = 0.25
    decay: Chance = 0.3
    min_confidence: Chance = 0.45

    @model_validator(mode="after")
    def _noise_is_a_range(self) -> Self:
        if self.min_noise > self.max_noise:
            raise ValueError("min_noise is above max_noise")
        return self


class Prior(Group):
    min_relevance: Share = 0.1
    order_weight: Weight = 0.3


class Cliques(Group):
    similarity: Share = 0.9
    min_size: Count = 6
    budget: Count = 10_000
    merge_similarity: Share = 0.75
    merge_overlap: Share = 0.1


class Greedy(Group):
    min_similarity: Share = 0.0


class Rank(Group):
    keep: Chance = 0.75


class Trees(Group):
    max_depth: Count | None = None
    min_impurity_decrease: Weight = 0.0


class Training(Group):
    learning_rate: float = Field(default=0.003, gt=0)
    schedule: Literal["linear", "constant"] | None = None
    size: int = Field(default=64, ge=1, le=4096)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    explanation: Explanation = "full"
    epochs: float | None = Field(default=None, gt=0)
    batch_lists: int = Field(default=16, ge=2)
    validations: Count = 6
    validation_lists: int = Field(default=300, ge=2)
    step_tokens: int = Field(default=56, ge=4, le=512)
    cue_slots: int = Field(default=1 << 18, ge=16, le=1 << 24)
    vectors: Name | None = None
    start_from: Name | None = None
    seed: int = Field(default=0, ge=0, lt=1 << 32)


# Section 4.2 of the 2019 paper. It does not cut explanations short, and few are longer than this.
_PAPER_TRAINING = {
    "learning_rate": 0.001,
    "size": 500,
    "dropout": 0.0,
    "batch_lists": 32,
    "validations": 10,
    "step_tokens": 400,
}


class Ordering(Group):
    solver: Name = "glpk"
    time_limit_s: float = Field(default=10, gt=0, le=86_400)
    min_confidence: float = Field(default=0.65, ge=0.5, le=1)


class Cluster(Group):
    gpu: bool | None = None
    wait_s: float = Field(default=600, ge=0)
    patience_s: float = Field(default=120, ge=0)
    batch_requests: Count | None = None
    title_similarity: Share = 0.75


class Service(Group):
    min_replicas: Count = 1
    max_replicas: Count | None = None
    batch_size: int = Field(default=32, ge=1, le=64)
    refresh_s: float = Field(default=1, gt=0)


# Released settings of stages that are gone. They are still accepted, with a notice.
RETIRED = {
    "screen": ["min_gap"],
    "linkage": ["summary_cut", "min_heard", "max_steps"],
    "align": [
        "min_support",
        "min_backing",
        "order_weight",
        "min_learning_sources",
        "listed_weight",
    ],
}


class Settings(Group):
    """Every setting. Groups may be given as dicts: `Settings(cliques={"min_size": 3})`."""

    preset: Preset = "default"
    effort: Literal["normal", "thorough"] | None = None
    add_steps: bool = False
    granularity: Granularity = "normal"
    llm: Name = "ibm-granite/granite-3.3-2b-instruct"
    llm_url: Url | None = None
    ranker: Name | None = None
    ranker_url: Url | None = None
    encoder: Annotated[Name, AfterValidator(_encoder)] = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_url: Url | None = None
    reranker: Name | None = ENGLISH_RERANKER
    match_with: Literal["encoder", "llm"] = "encoder"
    language: Annotated[str, AfterValidator(language_code)] | None = None
    transcriber: Name = "openai/whisper-small"
    model: Name | None = None
    cache: Name = Field(default_factory=lambda: platformdirs.user_cache_dir("procedural"))
    runtime: Runtime = Runtime()
    screen: Screen = Screen()
    summarize: Summarize = Summarize()
    evidence: Evidence = Evidence()
    linkage: Linkage = Linkage()
    align: Align = Align()
    sampler: Sampler = Sampler()
    prior: Prior = Prior()
    cliques: Cliques = Cliques()
    greedy: Greedy = Greedy()
    rank: Rank = Rank()
    trees: Trees = Trees()
    training: Training = Training()
    ordering: Ordering = Ordering()
    cluster: Cluster = Cluster()
    service: Service = Service()

    @model_validator(mode="before")
    @classmethod
    def _encoder_suits_language(cls, values: Any) -> Any:
        language = values.get("language") if isinstance(values, Mapping) else None
        if isinstance(language, str) and not is_english(language_code(language)):
            return {"encoder": MULTILINGUAL_ENCODER, **values}
        return values

    @model_validator(mode="after")
    def _served_ranker_is_named(self) -> Self:
        if self.ranker_url and not self.ranker:
            raise ValueError("ranker_url needs ranker, the name of the model on that server")
        return self

    @property
    def ranking_model(self) -> tuple[str, str | None] | None:
        """The name and URL of the model that ranks, or None if this run does not rank."""
        name = self.ranker or (PAPER_PRESET_RANKER if self.preset == "paper" else None)
        if name is None or self.rank.keep == 1:
            return None
        return name, self.ranker_url or (self.llm_url if name == self.llm else None)

    @property
    def language_name(self) -> str | None:
        return self.language and language_name(self.language)

    @property
    def preset_training(self) -> Training:
        """`training`, with the preset's values for those that were not given."""
        defaults = _PAPER_TRAINING if self.preset == "paper" else {}
        return Training.model_validate(defaults | self.training.model_dump(exclude_unset=True))

    def with_effort(self, *, is_fast: bool) -> Self:
        """With an effort, and the context that it needs, where the user has chosen none.

        `is_fast` says that the language model has a GPU, or is the user's own.
        """
        effort, runtime = self.effort, self.runtime
        context = runtime.context_tokens
        if self.preset != "paper":
            effort = effort or ("thorough" if is_fast or self.llm_url else "normal")
            if effort == "thorough" and "context_tokens" not in runtime.model_fields_set:
                context = THOROUGH_CONTEXT_TOKENS
        most = None if self.llm_url else runtime.vllm.get("max_model_len")
        if isinstance(most, int) and most > 0:  # At -1, vLLM chooses.
            context = min(context, most)
        if context != runtime.context_tokens:
            runtime = runtime.model_copy(update={"context_tokens": context})
        return self.model_copy(update={"effort": effort, "runtime": runtime})

    def retired(self) -> list[str]:
        """The settings that no longer act, and that were given another value than their default."""
        changed = self.model_dump(exclude_defaults=True)
        return [
            f"{g}.{name}"
            for g, own in RETIRED.items()
            for name in own
            if name in changed.get(g, ())
        ]

    def method(self) -> dict[str, Any]:
        """The settings that shape this preset's graph, without those of the machine."""
        own = {
            "paper": {"cliques", "greedy", "trees"},
            "default": {
                "effort",
                "add_steps",
                "granularity",
                "screen",
                "linkage",
                "align",
                "sampler",
            },
        }
        shared = {"preset", "summarize", "evidence", "rank", *(["prior"] if self.model else [])}
        shared |= {"language"} if self.language else set()
        return self.model_dump(
            include=shared | own[self.preset], exclude={g: set(n) for g, n in RETIRED.items()}
        )


def parse_settings(values: object, origin: str) -> Settings:
    """Settings from a user's nested mapping. `origin` names it in the error."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{origin}: {describe(error)}") from error
