"""Find when a sentence happens in a video, learn from imperfect labels, and see which of them are wrong."""

from typing import TYPE_CHECKING

from whenabouts import labels as labels
from whenabouts.core.lazy import on_first_use
from whenabouts.core.version import __version__ as __version__

if TYPE_CHECKING:
    from whenabouts.auditing.audit import audit as audit
    from whenabouts.core.errors import WhenaboutsError as WhenaboutsError
    from whenabouts.core.moments import Moment as Moment
    from whenabouts.core.spans import Span as Span
    from whenabouts.demonstration.demo import demo as demo
    from whenabouts.inference.model import Model as Model
    from whenabouts.labels.label import Label as Label
    from whenabouts.library.indexing import index as index
    from whenabouts.metrics.evaluation import evaluate as evaluate
    from whenabouts.search.find import find as find
    from whenabouts.search.predict import predict as predict
    from whenabouts.search.searcher import Searcher as Searcher
    from whenabouts.studies.study import study as study
    from whenabouts.text.levels import parse as parse
    from whenabouts.training.train import train as train
    from whenabouts.web.server import serve as serve
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "audit": "auditing.audit",
            "demo": "demonstration.demo",
            "evaluate": "metrics.evaluation",
            "find": "search.find",
            "index": "library.indexing",
            "parse": "text.levels",
            "predict": "search.predict",
            "serve": "web.server",
            "study": "studies.study",
            "train": "training.train",
            "Label": "labels.label",
            "Model": "inference.model",
            "Moment": "core.moments",
            "Searcher": "search.searcher",
            "Span": "core.spans",
            "WhenaboutsError": "core.errors",
        },
    )
