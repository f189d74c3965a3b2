"""`train`: from a label file to a model folder, with the model's score on videos that it never saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.inference.folder import check_vacant
from whenabouts.inference.model import Model
from whenabouts.labels.reading import Labels
from whenabouts.networks.build import backbone_of
from whenabouts.settings.presets import resolve
from whenabouts.training import processes
from whenabouts.training.checkpoint import locked_folder
from whenabouts.training.fitting import fit
from whenabouts.training.held_out import held_out_scores
from whenabouts.training.loop import Epoch
from whenabouts.training.plot import plot_run

PLOT = "training.png"


@dataclass(frozen=True)
class Trained:
    """What `train` made."""

    model: Model
    """Ready for `find` and `predict`."""
    held_out: int
    """How many labels the scores are taken on."""
    scores: dict[str, dict[str, float]]
    """Metrics in percent for `trained`, `blind` and, where there is one, `training-free`; empty with none held out."""
    distrusted: float | None
    """The share of the labels that co-teaching takes to be wrong."""
    history: list[Epoch]
    """The loss and the validation of each epoch."""


@on_device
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
    """Train a model on labels, some of which may be wrong.

    Args:
        labels: A label file or folder, or a list of labels.
        out: A folder for the model and a plot of the run. An interrupted run resumes from there.
        preset: The name of the settings to start from.
        settings: Changes to them, as in `{"epochs": 12}`.
        val: Labels to stop and score on, in place of a held-out part of `labels`.
        seed: Seeds the split and the networks.
        overwrite: Replace a model that is already in `out`.
        source: Where the videos or features are, and how to read the labels; see `whenabouts.SourceOptions`.

    Returns:
        The model, and its scores on labels that it did not train on.

    Raises:
        WhenaboutsError: A setting is unknown or out of range, the labels cannot be read, videos are missing, or `out`
            is taken or cannot be written.
    """
    chosen, folder = resolve(preset, settings), None if out is None else Path(out)
    backbone_of(chosen)  # a wrong name is refused before any video is encoded
    if folder:
        check_vacant(folder, overwrite)
    outputs = Outputs("train", [folder and folder / PLOT], overwrite, inputs=[labels, val])
    training, *validation = loading.load_together([labels] if val is None else [labels, val], Source.of(**source))
    if validation and not any(label.spans for label in validation[0].labels):
        raise WhenaboutsError(f"no label of {setting('val')} has a span, so there is nothing to stop or score on")
    with locked_folder(folder) as checkpoint, outputs.writing():
        if folder and processes.rank() == 0:
            check_vacant(folder, overwrite)  # another command may have finished while this one loaded
        fitted = fit(
            training.labels, training.features, chosen, seed, validation[0].labels if validation else (), checkpoint
        )
        count, scores = held_out_scores(fitted)
        if folder and processes.rank() == 0:
            plot_run(fitted.history, fitted.kept, scores, folder / PLOT)
            fitted.model.save(folder, overwrite=True)
    return Trained(fitted.model, count, scores, fitted.kept.validation.distrusted, fitted.history)
