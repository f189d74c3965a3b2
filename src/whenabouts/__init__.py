"""Find when a sentence happens in a video, learn from imperfect labels, and see which of them are wrong."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name loads on first use: importing PyTorch costs a second that `--help` and `evaluate` should not pay.
_HOMES = {
    "audit": "auditing.run",
    "demo": "demonstration.tour",
    "evaluate": "metrics.evaluation",
    "find": "search.finding",
    "index": "features.indexing",
    "parse": "text.parsing",
    "predict": "prediction",
    "serve": "web.server",
    "study": "studies.run",
    "train": "training.run",
    "Model": "model",
    "WhenaboutsError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
