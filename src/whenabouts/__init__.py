"""Find when a sentence happens in a video, learn from imperfect labels, and see which of them are wrong."""

from typing import TYPE_CHECKING

from whenabouts import labels as labels
from whenabouts.lazy import on_first_use

__version__ = "0.1.0"

if TYPE_CHECKING:
    from whenabouts.auditing.run import audit as audit
    from whenabouts.demonstration.tour import demo as demo
    from whenabouts.errors import WhenaboutsError as WhenaboutsError
    from whenabouts.features.indexing import index as index
    from whenabouts.labels.label import Label as Label
    from whenabouts.metrics.evaluation import evaluate as evaluate
    from whenabouts.model import Model as Model
    from whenabouts.prediction import predict as predict
    from whenabouts.search.finding import find as find
    from whenabouts.search.moment import Moment as Moment
    from whenabouts.search.searcher import Searcher as Searcher
    from whenabouts.spans import Span as Span
    from whenabouts.studies.run import study as study
    from whenabouts.text.parsing import parse as parse
    from whenabouts.training.run import train as train
    from whenabouts.web.server import serve as serve
else:
    __getattr__ = on_first_use(
        __name__,
        {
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
            "Label": "labels.label",
            "Model": "model",
            "Moment": "search.moment",
            "Searcher": "search.searcher",
            "Span": "spans",
            "WhenaboutsError": "errors",
        },
    )
