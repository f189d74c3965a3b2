"""One frame for each row: row i stands for [i, i + 1) steps, and gets the frame on screen in the middle of that."""

import math
from collections.abc import Iterator

from whenabouts.video.files import UnreadableVideo
from whenabouts.video.picture import Display, Pixels
from whenabouts.video.reader import TICK, Reader


def sample_frames(
    reader: Reader, seconds_per_row: float, side: int, centre_crop: bool = False, first_row: int = 0
) -> Iterator[Pixels]:
    """Square pictures for rows `first_row` and on. Afterwards `reader.end` is the video's measured duration."""
    row, held, display = first_row, None, None
    for seconds, frame in reader.decode(reader.packets(first_row * seconds_per_row)):
        display = display or Display(reader.stream, frame)
        rows_before = math.ceil((seconds - TICK) / seconds_per_row - 0.5)
        if rows_before > row:
            yield from [display.square(held or frame, side, centre_crop)] * (rows_before - row)
            row = rows_before
        held = frame
    if held is None or display is None:
        raise UnreadableVideo(reader.path, "none of its frames can be decoded")
    rows = max(1, math.ceil(reader.end / seconds_per_row - 0.01))
    yield from [display.square(held, side, centre_crop)] * (rows - row)
