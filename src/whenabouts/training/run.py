"""`train`: from a label file to a model folder, with the model's score on videos that it never saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from whenabouts import sources
from whenabouts.labels.reading import Labels
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.recall import score
from whenabouts.model import Model
from whenabouts.model_folder import check_vacant, save_model
from whenabouts.options import Source, SourceOptions
from whenabouts.settings.presets import resolve
from whenabouts.storage import StrPath
from whenabouts.training import processes
from whenabouts.training.checkpoint import workplace
from whenabouts.training.fitting import Fitted, fit
from whenabouts.training.loop import Epoch
from whenabouts.training.plot import plot_run

PLOT = "training.png"


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out: int
    """How many labels the scores are taken on."""
    scores: dict[str, dict[str, float]]
    """Metrics in percent for `trained`, `blind` and, where there is one, `training-free`; empty with none held out."""
    distrusted: float | None
    """The share of the labels that co-teaching takes to be wrong."""
    history: list[Epoch]


def train(
    labels: Labels,
    *,
    out: StrPath | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    val: Labels | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **source: Unpack[SourceOptions],
) -> Trained:
    """Train a model, and save it in the folder `out` if one is given. An interrupted run resumes from there."""
    chosen, folder = resolve(preset, settings), None if out is None else Path(out)
    if folder:
        check_vacant(folder, overwrite)
    training, *validation = sources.load_together([labels] if val is None else [labels, val], Source.of(**source))
    with workplace(folder) as checkpoint:
        fitted = fit(
            training.labels, training.features, chosen, seed, validation[0].labels if validation else (), checkpoint
        )
        scores = held_out_scores(fitted)
        if folder and processes.rank() == 0:
            plot_run(fitted.history, fitted.kept, scores, folder / PLOT)
            save_model(fitted.model, folder)
    count = sum(len(indices) for _, indices in fitted.held_out)
    return Trained(fitted.model, count, scores, fitted.kept.review.distrusted, fitted.history)


def held_out_scores(fitted: Fitted, training_free: bool = True) -> dict[str, dict[str, float]]:
    if not fitted.held_out:
        return {}
    dataset, model = fitted.method.dataset, fitted.model
    indices = [index for _, indices in fitted.held_out for index in indices]
    labels = [dataset.labels[index] for index in indices]
    trained_on = [dataset.labels[dataset.examples[example].label] for example in fitted.method.train]
    found = {"trained": [each.moments for judge, part in fitted.held_out for each in fitted.locate(judge, part)]}
    if training_free and model.shared_space:
        found["training-free"] = [each.moments for each in fitted.locate(Model.training_free(model.recipe), indices)]
    found["blind"] = blind_moments(trained_on, labels)
    return {name: score([label.spans for label in labels], moments) for name, moments in found.items()}
