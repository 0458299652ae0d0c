"""The models of one run: which back end serves each, and when it is opened."""

import gc
import re
import shutil
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from procedural.backends.own_models import OwnEncoder, OwnLanguageModel, cache_key, display_name
from procedural.backends.protocols import (
    ChatBackend,
    ChatFunction,
    Encoder,
    EncoderBackend,
    LanguageModel,
    ScoringBackend,
)
from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.settings import ENGLISH_RERANKER, Settings, without_credentials
from procedural.core.threads import let_waiting_threads_sleep

if TYPE_CHECKING:
    from procedural.backends.reranker import Reranker

# As a task first needs them.
Role = Literal["encoder", "llm", "reranker", "step_model", "ranker"]

# By its name, since a run that the cache answers opens no model.
_MULTILINGUAL = re.compile(r"multiling|labse|[-_]m3\b|xlm|embeddinggemma|qwen", re.IGNORECASE)


class Models:
    """Opens each model on first use, so a run that the cache answers opens none.

    `llm` and `encoder` are a user's own objects, which take the place of those in the settings.
    """

    def __init__(
        self,
        settings: Settings,
        llm: LanguageModel | ChatFunction | None = None,
        encoder: Encoder | None = None,
    ) -> None:
        let_waiting_threads_sleep()  # Before any back end is imported.
        self.settings = settings
        self.own = {k: v for k, v in {"llm": llm, "encoder": encoder}.items() if v is not None}
        self._versions_below = cache(storage.versions_below)
        if llm is not None:
            self.llm = OwnLanguageModel(llm, settings.runtime.context_tokens)
        if encoder is not None:
            self.encoder = OwnEncoder(encoder)

    @cached_property
    def llm(self) -> ChatBackend:
        return self._open(self.settings.llm, self.settings.llm_url)

    @cached_property
    def ranker(self) -> ScoringBackend:
        assert self.settings.ranking_model, "only a run that ranks asks for the ranker"
        name, url = self.settings.ranking_model
        # A few short sequences are not worth an engine's start, nor its share of the GPU.
        model = self._open(name, url, prefer_vllm=False)
        model.check_scoring()
        return model

    @cached_property
    def encoder(self) -> EncoderBackend:
        if url := self.settings.encoder_url:
            from procedural.backends.server_encoder import ServerEncoder

            return ServerEncoder(self.settings.encoder, url, self.settings.runtime)
        from procedural.backends.encoder import SentenceEncoder

        return SentenceEncoder(self.settings.encoder)

    @cached_property
    def reranker(self) -> "Reranker":
        from procedural.backends.reranker import Reranker

        return Reranker(self.name("reranker"))

    @property
    def is_multilingual(self) -> bool:
        """Whether the encoder puts a text close to its translation."""
        return bool(_MULTILINGUAL.search(self.name("encoder")))

    @property
    def reranks(self) -> bool:
        """The default reranker reads only English, so a multilingual encoder works alone."""
        is_chosen = self.settings.reranker != ENGLISH_RERANKER
        return bool(self.settings.reranker) and (is_chosen or not self.is_multilingual)

    @property
    def uses_vllm(self) -> bool:
        """Whether the language model runs in a vLLM engine of this process."""
        is_chosen = self.settings.runtime.backend == "vllm"
        return not self.is_remote("llm") and (is_chosen or self._suits_vllm(self.settings.llm))

    def name(self, role: Role) -> str:
        return display_name(self.own[role]) if role in self.own else self._named(role)[0]

    def is_remote(self, role: Role) -> bool:
        """A user's own object may well call a server."""
        return role in self.own or bool(self._named(role)[1])

    def check(self) -> None:
        """Reach every model that the run needs, before any of them does slow work."""
        _ = self.llm, self.settings.ranking_model and self.ranker, self.encoder
        _ = self.settings.effort == "normal" and self.reranks and self.reranker

    def release_llm(self) -> None:
        """Free the largest model's memory for the ones that follow."""
        if "llm" not in self.own and self.__dict__.pop("llm", None):
            gc.collect()

    def cache_key(self, role: Role) -> dict[str, object] | None:
        """What stands for the model of a role. None if its output must not be stored."""
        if role in self.own:
            key = cache_key(self.own[role])
            return {"own model": key} if key else None
        if role == "step_model":
            return {}  # Its requests have its checksum.
        model = {"model": self.identity(*self._named(role))}
        precision = "float32" if role == "encoder" else self.settings.runtime.precision
        return model if precision == "auto" else model | {"precision": precision}

    def identity(self, name: str, url: str | None = None) -> object:
        """What stands for a model in a cache key. It is found without opening the model."""
        if url:
            return [name, without_credentials(url).rstrip("/")]
        if storage.is_url(name):
            return [name, self._versions_below(name)]
        if name and (folder := Path(name).expanduser()).is_dir():  # It may be trained again.
            files = {file.name: file.stat() for file in folder.iterdir() if file.is_file()}
            return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in files.items()}
        return name

    def _named(self, role: Role) -> tuple[str, str | None]:
        """The name and URL in the settings."""
        settings = self.settings
        return {
            "encoder": (settings.encoder, settings.encoder_url),
            "llm": (settings.llm, settings.llm_url),
            "reranker": (settings.reranker or "", None),
            "step_model": (settings.model or "", None),
            "ranker": settings.ranking_model or ("", None),
        }[role]

    def _open(self, name: str, url: str | None, prefer_vllm: bool = True) -> ScoringBackend:
        runtime = self.settings.runtime
        if url:
            from procedural.backends.server_model import ServerModel

            return ServerModel(name, url, runtime)
        if runtime.backend == "vllm" and not find_spec("vllm"):
            raise InputError("runtime.backend is vllm, which is not installed. Add the gpu extra.")
        if runtime.backend == "vllm" or (prefer_vllm and self._suits_vllm(name)):
            from procedural.backends.vllm_model import VllmModel

            return VllmModel(name, runtime)
        from procedural.backends.transformers_model import TransformersModel

        return TransformersModel(name, runtime)

    def _suits_vllm(self, name: str) -> bool:
        runtime = self.settings.runtime
        if runtime.backend != "auto" or runtime.precision == "int8" or not find_spec("vllm"):
            return False
        if not has_cuda_gpu():
            return False
        from procedural.backends import hub
        from procedural.backends.tokens import Tokens

        tokens = Tokens(name, hub.locate(name).folder, runtime.context_tokens)
        return not tokens.config.is_encoder_decoder


def has_cuda_gpu() -> bool:
    if not (shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()):
        return False  # Importing torch would take seconds.
    import torch

    # Unlike is_available, this does not start CUDA, which vLLM's forked engine could not use.
    return bool(torch.cuda.device_count())
