"""Learn a task's key steps, and what must come before what, from transcripts and step lists.

The names in `__all__` are the public API. Each is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from procedural.backends.protocols import ChatFunction, Encoder, LanguageModel
    from procedural.batch.manifest import Manifest
    from procedural.core.errors import InputError, ModelError
    from procedural.core.progress import show_progress
    from procedural.core.records import Source
    from procedural.core.settings import Settings
    from procedural.distributed.batch import run_batch
    from procedural.distributed.training import train
    from procedural.evaluation.scoring import evaluate
    from procedural.export.formats import export_graph
    from procedural.graph.model import Edge, Step, TaskGraph
    from procedural.pipeline.building import build
    from procedural.query.guide import Guide
    from procedural.query.matches import Match, UnclearStepError
    from procedural.query.replies import Before, Choices, Next, Plan, Review
    from procedural.sources.reading import read_sources
    from procedural.step_model.model import StepModel

    __version__: str

__all__ = [
    "Before",
    "ChatFunction",
    "Choices",
    "Edge",
    "Encoder",
    "Guide",
    "InputError",
    "LanguageModel",
    "Manifest",
    "Match",
    "ModelError",
    "Next",
    "Plan",
    "Review",
    "Settings",
    "Source",
    "Step",
    "StepModel",
    "TaskGraph",
    "UnclearStepError",
    "__version__",
    "build",
    "evaluate",
    "export_graph",
    "read_sources",
    "run_batch",
    "show_progress",
    "train",
]

_MODULES = {
    "Before": "query.replies",
    "ChatFunction": "backends.protocols",
    "Choices": "query.replies",
    "Edge": "graph.model",
    "Encoder": "backends.protocols",
    "Guide": "query.guide",
    "InputError": "core.errors",
    "LanguageModel": "backends.protocols",
    "Manifest": "batch.manifest",
    "Match": "query.matches",
    "ModelError": "core.errors",
    "Next": "query.replies",
    "Plan": "query.replies",
    "Review": "query.replies",
    "Settings": "core.settings",
    "Source": "core.records",
    "Step": "graph.model",
    "StepModel": "step_model.model",
    "TaskGraph": "graph.model",
    "UnclearStepError": "query.matches",
    "build": "pipeline.building",
    "evaluate": "evaluation.scoring",
    "export_graph": "export.formats",
    "read_sources": "sources.reading",
    "run_batch": "distributed.batch",
    "show_progress": "core.progress",
    "train": "distributed.training",
}

if not TYPE_CHECKING:  # Or a type checker would accept any name.

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("procedural")
        if name not in _MODULES:
            raise AttributeError(f"module 'procedural' has no attribute {name!r}")
        return getattr(import_module(f"procedural.{_MODULES[name]}"), name)
