"""`train`: from a label file to a model folder, with the model's score on videos that it never saw."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.inference.folder import check_vacant
from whenabouts.inference.model import Model, loaded
from whenabouts.labels.reading import Labels
from whenabouts.networks.build import backbone_of
from whenabouts.settings.presets import resolve
from whenabouts.training import processes
from whenabouts.training.checkpoint import locked_folder
from whenabouts.training.learning import Course, Trained, learn
from whenabouts.training.plot import plot_classes, plot_run

PLOT = "training.png"


@on_device
def train(
    labels: Labels,
    *,
    out: StrPath | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    val: Labels | None = None,
    complete: bool = False,
    start_from: Model | StrPath | None = None,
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
        complete: The labels list every occurrence of their classes in each video that they name.
        start_from: A model or its folder to carry on from. Its classes keep their examples.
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
    earlier = loaded(start_from)
    options, step = Source.of(**source), earlier.recipe.seconds_per_row if earlier else None
    sets = [labels] if val is None else [labels, val]
    training, *validation = loading.load_together(sets, earlier.source_for(options) if earlier else options, step)
    if validation and not any(label.spans for label in validation[0].labels):
        raise WhenaboutsError(f"no label of {setting('val')} has a span, so there is nothing to stop or score on")
    if earlier:
        earlier.check_rows(training.features, list(dict.fromkeys(label.video for label in training.labels)))
    is_chosen = preset != "default" or bool(set(settings or ()) - {"holdout"})
    with locked_folder(folder) as checkpoint, outputs.writing():
        if folder and processes.rank() == 0:
            check_vacant(folder, overwrite)  # another command may have finished while this one loaded
        course = Course(training.labels, training.features, seed, complete, earlier)
        trained, kept = learn(course, chosen, is_chosen, validation[0].labels if validation else (), checkpoint)
        if folder and processes.rank() == 0:
            if kept:
                plot_run(trained.history, kept, trained.scores, folder / PLOT)
            else:
                plot_classes(trained.classes, trained.untrained_classes, folder / PLOT)
            trained.model.save(folder, overwrite=True)
    return trained
