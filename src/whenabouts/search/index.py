"""`whenabouts.index`: bring the library up to date, and make it ready to search."""

from collections.abc import Callable, Iterable

from whenabouts.core.console import log
from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath, listed
from whenabouts.library.catalogue import Library
from whenabouts.library.indexing import Indexed, index_videos


@on_device
def index(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    features: StrPath | Iterable[StrPath] = (),
    library: StrPath | Library | None = None,
    encoder: StrPath | None = None,
    seconds_per_row: float | None = None,
    on_progress: Callable[[float], None] | None = None,
    device: str | None = None,
) -> Indexed:
    """Encode the videos that the library lacks, so that searching them is quick. An interrupted run carries on.

    Args:
        paths: Video files, and folders to walk. A bad file is logged, listed in the result and passed over.
        features: Feature files to import instead, joined along their width.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        encoder: A CLIP or SigLIP model, by hub name or folder; for `features`, the one that made them.
        seconds_per_row: The time that a row stands for; 1 for videos by default.
        on_progress: Called with the share of the encoding that is done.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The videos' entries, those that are new, and the failures.

    Raises:
        WhenaboutsError: A path is missing, the features or the encoder are unusable, or the library cannot be written.
    """
    if seconds_per_row is not None and not 0.01 <= seconds_per_row <= 3600:
        raise WhenaboutsError(f"{setting('seconds_per_row')} is {seconds_per_row}; give a number from 0.01 to 3600")
    paths, features = listed(paths), listed(features)
    if paths and features:
        raise WhenaboutsError(f"index videos and {setting('features')} in separate runs")
    if features:
        from whenabouts.library.importing import import_features

        result = Indexed(*import_features(Library(library), features, str(encoder or ""), seconds_per_row))
    else:
        result = index_videos(paths, library, encoder, seconds_per_row, on_progress)
    if result.added and result.added[0].recipe.encoder:
        from whenabouts.search.searcher import Searcher

        try:  # Here these few seconds go unnoticed; in the first search they would not.
            Searcher(library).prepare([entry.id for entry in result.added])
        except WhenaboutsError as error:
            log.warning("indexed, but not yet ready to search: %s", error)
    return result
