"""Indexing speed by resolution: `python -m benchmarks DATA cameras`.

With `WHENABOUTS_BASELINE` naming the `src` folder of another version, that is timed too, and its rows compared.
`WHENABOUTS_CAMERA_VIDEOS` names a folder that keeps the generated videos for the next run.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.camera_videos import CAMERAS, REPEATS, SECONDS
from whenabouts.library.catalogue import Library

# Only what every version has. The first video is indexed unmeasured, to load the encoder.
INDEX_AND_REPORT_TIMES = """
import json, sys, time, whenabouts
times = []
for video in sys.argv[2:]:
    wall, processor = time.perf_counter(), time.process_time()
    whenabouts.index(video, library=sys.argv[1])
    times.append((time.perf_counter() - wall, time.process_time() - processor))
print(json.dumps(times[1:]))
"""


def timed(videos: list[Path], library: Path, source: str | None = None) -> np.ndarray:
    """`(videos - 1, 2)`: seconds on the clock, and of processor time."""
    command = [sys.executable, "-c", INDEX_AND_REPORT_TIMES, library, *videos]
    environment = os.environ | {"GOMP_SPINCOUNT": "1000"} | ({"PYTHONPATH": source} if source else {})
    return np.array(json.loads(subprocess.check_output(command, env=environment)))


def rows_of(library: Path, video: Path) -> np.ndarray:
    return Library(library).vectors(Library(library).entries_from(video.resolve())[0]).astype(np.float32)


def measure(data: Path) -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        footage, new, old = data / "videos/charades/1F4JZ.mp4", Path(folder, "new"), Path(folder, "old")
        kept = Path(os.environ.get("WHENABOUTS_CAMERA_VIDEOS", folder))
        videos = [camera.video(footage, kept) for camera in CAMERAS]
        times = timed([footage, *videos], new)
        figures = [f"{SECONDS * REPEATS / wall:.1f} s of video a second" for wall, _ in times]
        if baseline := os.environ.get("WHENABOUTS_BASELINE"):
            for place, (wall, processor) in enumerate(timed([footage, *videos], old, baseline) / times):
                cosines = (rows_of(new, videos[place]) * rows_of(old, videos[place])).sum(1)
                figures[place] += (
                    f", {wall:.1f}× the baseline ({processor:.1f}× in processor time); "
                    f"cosine {cosines.mean():.3f}, at least {cosines.min():.3f}"
                )
    targets = [{1080: "2×", 2160: "3×"}.get(it.height, "1×") if it.keyframe_seconds == 1 else "1×" for it in CAMERAS]
    return [(f"index {camera}", *rest) for camera, *rest in zip(CAMERAS, figures, targets, strict=True)]
