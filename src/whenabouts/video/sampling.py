"""One frame for each row: row i stands for [i, i + 1) steps, and gets a frame that is on screen in that time."""

from collections.abc import Callable, Generator, Iterator

from av import VideoFrame

from whenabouts.video.frame_choice import FrameChoice, row_count
from whenabouts.video.picture import Display, Pixels
from whenabouts.video.reader import TICK, Reader

LARGE_PIXELS = 1280 * 720
"""From this size, decoding every frame would take longer than encoding one a second."""


def is_large(reader: Reader) -> bool:
    return bool(reader.stream.codec_context.width * reader.stream.codec_context.height >= LARGE_PIXELS)


def sample_frames(
    reader: Reader,
    seconds_per_row: float,
    fit: Callable[[Pixels], Pixels],
    first_row: int = 0,
    fitted_side: int | None = None,
    on_instant: Callable[[float], None] = lambda seconds: None,
) -> Iterator[Pixels]:
    """Pictures for rows `first_row` and on, each passed through `fit`. Afterwards `reader.end` is the duration.

    `fitted_side` is the size that `fit` scales to, if it does: a far larger frame is then shrunk on its way there.
    `on_instant` hears, before each picture, the time that it was taken for: the row's middle, or a keyframe's own.
    """
    choice = FrameChoice(reader, seconds_per_row, keyframes=is_large(reader))
    frames = reader.frames(choice.packets(first_row))
    row, held = first_row, next(frames).frame
    display = Display(reader.stream, reader.model_frame or held)

    def shown(frame: VideoFrame) -> Pixels:
        # Having FFmpeg scale all the way is quicker, but moved rows as far as a cosine of 0.973 from the stock ones.
        if fitted_side:
            frame = display.shrunk(frame, least_side=2 * fitted_side)
        return fit(display.pixels(frame, *display.size(frame)))

    def rows_of(frame: VideoFrame, first: int, is_on_screen: Callable[[int], bool]) -> Generator[Pixels, None, int]:
        row, pixels = first, None
        while is_on_screen(row):
            on_instant(choice.instant(row))
            yield (pixels := shown(frame) if pixels is None else pixels)
            row += 1
        return row

    for seconds, frame in frames:
        row = yield from rows_of(held, row, lambda each: choice.instant(each) < seconds - TICK)  # noqa: B023 (used at once)
        held = frame
    yield from rows_of(held, row, lambda each: each < row_count(reader.end, seconds_per_row))
