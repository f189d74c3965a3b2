"""Bringing the library up to date with video files."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from whenabouts import encoders
from whenabouts.errors import WhenaboutsError
from whenabouts.features.library import ROW_TYPE, Entry, Library, LibraryFeatures, file_stamp
from whenabouts.features.source import Recipe
from whenabouts.storage import StrPath, replacing
from whenabouts.video import UnreadableVideo, video_files


@dataclass
class Indexed:
    entries: list[Entry] = field(default_factory=list)
    failures: list[UnreadableVideo] = field(default_factory=list)


def index(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    library: StrPath | Library | None = None,
    encoder: StrPath | None = None,
    seconds_per_row: float | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Indexed:
    from whenabouts.video.reader import read_video
    from whenabouts.video.sampling import sample_frames

    library, result, step = Library(library), Indexed(), seconds_per_row or 1.0
    name = encoders.canonical_name(encoder or encoders.DEFAULT_FRAME_ENCODER)
    for path in video_files([paths] if isinstance(paths, str | Path) else paths):
        known = [e for e in library.entries_from(path) if (e.recipe.encoder, e.recipe.seconds_per_row) == (name, step)]
        if known and known[0].state() == "current":
            result.entries.append(known[0])
            continue
        model = encoders.frame_encoder(name)
        content = hashlib.sha256(path.read_bytes() + f"{name} {step}".encode()).hexdigest()[:32]
        try:
            with read_video(path) as reader:
                frames = np.stack(list(sample_frames(reader, step, model.input_size, model.centre_crop)))
        except UnreadableVideo as error:
            result.failures.append(error)
            continue
        with replacing(library.vectors_file(content)) as scratch:
            model.encode(frames).astype(ROW_TYPE).tofile(scratch)
        recipe = Recipe(model.width, name, step)
        entry = Entry(uuid.uuid4().hex[:16], path, "", file_stamp(path), content, recipe, len(frames), reader.end)
        library.update([entry])
        result.entries.append(entry)
    return result


def encode_videos(
    files: Mapping[str, Path],
    library: StrPath | Library | None = None,
    encoder: StrPath | None = None,
    *,
    seconds_per_row: float | None = None,
    skip_unreadable: bool = False,
) -> LibraryFeatures:
    """The rows of `files`, under the same keys, encoding whatever the library lacks."""
    indexed = index(files.values(), library=library, encoder=encoder, seconds_per_row=seconds_per_row)
    if indexed.failures and not (skip_unreadable and indexed.entries):
        raise WhenaboutsError("; ".join(map(str, indexed.failures[:5])))
    by_path = {entry.origin: entry for entry in indexed.entries}
    entries = {key: by_path[path.resolve()] for key, path in files.items() if path.resolve() in by_path}
    return LibraryFeatures(Library(library), indexed.entries[0].recipe, entries)
