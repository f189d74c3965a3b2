from pathlib import Path
from typing import Annotated, Unpack

import typer

from whenabouts.cli.options import ModelOption, OverwriteOption, with_source_options
from whenabouts.core.console import log
from whenabouts.core.device_choice import on_device
from whenabouts.data.options import Source, SourceOptions


@with_source_options
@on_device
def predict(
    labels: Annotated[Path, typer.Argument(help="The queries and their videos. They need no spans.")],
    out: Annotated[Path, typer.Option(metavar="PREDICTIONS.jsonl", help="Where to write the predictions.")],
    model: ModelOption = None,
    overwrite: OverwriteOption = False,
    **source: Unpack[SourceOptions],
) -> None:
    """Find the moments for every query of a label file."""
    from whenabouts.metrics import predictions
    from whenabouts.search.predict import predictions_output, stream_predictions

    with predictions_output(labels, out, overwrite, Source.of(**source)).writing():
        predictions.write(stream_predictions(labels, model, Source.of(**source)), out)
    log.info("saved %s", out)
