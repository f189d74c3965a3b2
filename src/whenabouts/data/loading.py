"""Labels joined with the features of their videos, from a folder of videos or from feature files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, did_you_mean, setting
from whenabouts.data.options import Source
from whenabouts.labels.durations import best_duration
from whenabouts.labels.formats import table
from whenabouts.labels.label import Label
from whenabouts.labels.problems import Row, counted
from whenabouts.labels.reading import Labels, collection_paused, origin_of, parse, usable_labels
from whenabouts.library.feature_files import FeatureFiles, open_features
from whenabouts.library.recipe import FeatureSource
from whenabouts.video.names import NEAR_MATCHES, match_names

_MISSING_IN_ONE_LINE = 5
# Extractors drop or pad a clip or two at the end; more than that means other videos or another rate.
_SLACK_ROWS, _SLACK_SHARE = 3, 0.1


@dataclass(frozen=True)
class Labelled:
    labels: list[Label]
    """Each has a duration and is clipped to it. Its `video`, as the user wrote it, is a key of `features`."""
    features: FeatureSource
    video_files: dict[str, Path]
    rows: list[Row]
    """All that was read, before any check."""
    missing_videos: set[str]


def load(labels: Labels, source: Source, seconds_per_row: float | None = None) -> Labelled:
    return load_together([labels], source, seconds_per_row)[0]


def load_with_the_rest(
    labels: Labels, source: Source, seconds_per_row: float | None = None
) -> tuple[Labelled, dict[str, float]]:
    """As `load`, with the source's other videos among the features too; and the duration of each video."""
    given = load(labels, source, seconds_per_row)
    durations = {label.video: label.duration or 0.0 for label in given.labels}
    if isinstance(files := given.features, FeatureFiles):
        rest = set(files.videos) - set(files.look_up(durations).values())
        return given, durations | {video: known for video in sorted(rest) if (known := files.duration(video))}
    from whenabouts.library.indexing import encode_videos

    named, recipe = set(given.video_files.values()), given.features.recipe
    others = {name: path for name, path in source.available_videos().items() if path not in named}
    paths = others | {video: given.video_files[video] for video in durations}
    features = encode_videos(
        paths, source.library, recipe.encoder, seconds_per_row=recipe.seconds_per_row, skip_unreadable=True
    )
    rest_durations = {video: features.duration(video) for video in features.entries}
    return replace(given, features=features, video_files=paths), rest_durations | durations


def load_together(label_sets: Sequence[Labels], source: Source, seconds_per_row: float | None = None) -> list[Labelled]:
    """Load several sets of labels, such as training and validation, over one source of features.

    `seconds_per_row` is how videos are to be sampled, where a model has settled that.
    """
    if (source.videos is None) == (not source.feature_paths):
        raise WhenaboutsError(f"say where the videos are, with either {setting('videos')} or {setting('features')}")
    sets = [_read(labels, source) for labels in label_sets]
    wanted = list(dict.fromkeys(label.video for _, labels, _ in sets for label in labels))
    features: FeatureSource
    if source.videos is None:
        features = opened = open_features(source.feature_paths, source.encoder)
        found, files = opened.look_up(wanted), {}
        _mind_missing(wanted, found, opened.videos, str(opened), source.skip_missing)
        durations = {video: opened.duration(video) for video in found}
    else:
        from whenabouts.library.indexing import encode_videos

        available, where = source.available_videos(), str(source.video_folder or "the list of videos")
        found = match_names(wanted, available, where)
        _mind_missing(wanted, found, available, where, source.skip_missing)
        files = {video: available[name] for video, name in found.items()}
        features = encoded = encode_videos(
            files, source.library, source.encoder, seconds_per_row=seconds_per_row, skip_unreadable=source.skip_missing
        )
        found = {video: name for video, name in found.items() if video in encoded.entries}
        durations = {video: encoded.duration(video) for video in found}
    missing = set(wanted) - found.keys()
    return [
        Labelled(
            _fitted(labels, column, origin_of(given), found, durations, features, bool(files)),
            features,
            files,
            rows,
            missing,
        )
        for given, (rows, labels, column) in zip(label_sets, sets, strict=True)
    ]


@collection_paused()
def _read(labels: Labels, source: Source) -> tuple[list[Row], list[Label], dict[int | str, float]]:
    """The rows, the usable labels, and by qid a table's durations, which must cut no span until they are checked."""
    evidence = source.video_folder or next(iter(source.feature_paths), None)
    name, parsed = parse(labels, replace(source.reading, videos=evidence))
    rows, column = list(parsed), {}
    if name == table.NAME and source.reading.durations is None:
        column = {row.qid: row.duration for row in rows if isinstance(row, Label) and row.duration is not None}
    unclipped = (replace(row, duration=None) if column and isinstance(row, Label) else row for row in rows)
    return rows, usable_labels(unclipped, origin_of(labels)), column


def _mind_missing(
    wanted: Sequence[str], found: Collection[str], available: Collection[str], where: str, skip: bool
) -> None:
    missing = [video for video in wanted if video not in found]
    if not missing:
        return
    named = [
        repr(video) + (did_you_mean(video, available) if index < NEAR_MATCHES else "")
        for index, video in enumerate(missing)
    ]
    if len(missing) > _MISSING_IN_ONE_LINE:
        for line in named:
            log.warning("missing: %s", line)
        named = ["listed above"]
    summary = f"{where} lacks {len(missing):,} of the labels' {counted(len(wanted), 'video')}: {', '.join(named)}"
    if not found:
        raise WhenaboutsError(f"{summary}; check the path and the names")
    if not skip:
        raise WhenaboutsError(
            f"{summary}; correct the names, or leave their labels out with {setting('skip_missing', True)}"
        )
    log.warning("%s", summary)


def _fitted(
    labels: list[Label],
    column: Mapping[int | str, float],
    origin: str,
    found: Mapping[str, str],
    durations: Mapping[str, float | None],
    features: FeatureSource,
    measured: bool,
) -> list[Label]:
    """The labels whose videos were found, with `durations`, which are `measured` on videos or else count rows."""
    present = [label for label in labels if label.video in found]
    if len(present) < len(labels):
        log.warning("%s: using %s of %s", origin, f"{len(present):,}", counted(len(labels), "label"))
    stated = {label.video: label.duration for label in present if label.duration is not None}
    if mismatch := _mismatch(stated, durations, features):
        raise WhenaboutsError(f"{origin} {mismatch}")
    in_column = {label.video: column[label.qid] for label in present if label.qid in column}
    if mismatch := _mismatch(in_column, durations, features):
        log.warning("%s: the duration column is not used, since it %s", origin, mismatch)
    first_names = {key: video for video, key in reversed(list(found.items()))}
    respelled = {key for video, key in found.items() if first_names[key] != video}
    known_to = None if measured else features.recipe.seconds_per_row
    fitted = []
    for label in present:
        if label.duration is None:
            own = column.get(label.qid, in_column.get(label.video))
            known = best_duration(durations[label.video], own, known_to)
            label = replace(label, duration=stated.get(label.video) or known)
        if not label.duration:
            raise WhenaboutsError(
                f"{origin} gives no duration for {label.video!r} and the features have no seconds_per_row; "
                f"add a column headed `video duration`, or {setting('durations')}"
            )
        if label.group is None and found[label.video] in respelled:
            # Two spellings of one video must not fall on both sides of a split.
            label = replace(label, group=first_names[found[label.video]])
        fitted.append(label)
    return usable_labels(fitted, origin)


def _mismatch(stated: Mapping[str, float], durations: Mapping[str, float | None], features: FeatureSource) -> str:
    """What is wrong with the first stated duration that is far from the video's; nothing if none is."""
    slack = _SLACK_ROWS * (features.recipe.seconds_per_row or 0)
    for video, duration in stated.items():
        measured = durations[video]
        if measured and abs(measured - duration) > slack + _SLACK_SHARE * duration:
            return (
                f"gives {video!r} a duration of {duration:g} s, but its {features.row_count(video):,} rows "
                f"cover {measured:g} s; check that it is the same video, and the features' seconds_per_row"
            )
    return ""
