"""One frame for each row: row i stands for [i, i + 1) steps, and gets the frame on screen in the middle of that."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat

from av import VideoFrame

from whenabouts.video.picture import Display, Pixels
from whenabouts.video.reader import MAX_REORDERING, TICK, Packet, Reader

_PROGRESSIVE = 1


def sample_frames(
    reader: Reader, seconds_per_row: float, fit: Callable[[Pixels], Pixels], first_row: int = 0
) -> Iterator[Pixels]:
    """Pictures for rows `first_row` and on, each passed through `fit`. Afterwards `reader.end` is the duration."""

    def rows_before(seconds: float) -> int:
        return max(0, math.ceil((seconds - TICK) / seconds_per_row - 0.5))

    packets = reader.packets(first_row * seconds_per_row)
    if _can_skip_frames(reader):
        packets = _skipping_unsampled(reader, packets, rows_before)
    frames = reader.frames(packets)
    row, held = first_row, next(frames).frame
    display = Display(reader.stream, held)

    def shown(frame: VideoFrame) -> Pixels:
        # Having FFmpeg scale as it converts is quicker, but moved rows as far as a cosine of 0.973 from the stock ones.
        return fit(display.pixels(frame, *display.size(frame)))

    for seconds, frame in frames:
        if (count := rows_before(seconds) - row) > 0:
            yield from repeat(shown(held), count)
            row += count
        held = frame
    rows = max(1, math.ceil(reader.end / seconds_per_row - 0.001))
    yield from repeat(shown(held), rows - row)


def _can_skip_frames(reader: Reader) -> bool:
    codec = reader.stream.codec_context
    if codec.name == "hevc":
        # With several temporal layers, a frame marked as no reference can still be one for a higher layer.
        header = codec.extradata or b""
        return reader.packets_have_times and len(header) > 21 and header[0] == 1 and (header[21] >> 3) & 7 <= 1
    # Interlaced video can store half a frame in a packet.
    is_whole_frames = codec.name == "h264" and codec.field_order == _PROGRESSIVE and reader.format != "asf"
    return reader.packets_have_times and is_whole_frames


def _skipping_unsampled(
    reader: Reader, packets: Iterator[Packet], rows_before: Callable[[float], int]
) -> Iterator[Packet]:
    """Have the decoder pass over frames that no row shows and no other frame refers to. The samples stay the same."""
    ahead: deque[tuple[Packet, int | None]] = deque()
    latest: dict[int | None, int] = {}

    def release() -> Packet:
        packet, row = ahead.popleft()
        is_covered = row is not None and packet.pts is not None and packet.pts < latest.get(row, packet.pts)
        reader.stream.codec_context.skip_frame = "NONREF" if is_covered else "DEFAULT"
        if row is not None:
            latest.pop(row - 2, None)
        return packet

    for packet in filter(reader.is_picture, packets):
        row = None
        if packet.pts is not None and not packet.is_discard:
            row = rows_before(reader.seconds(packet))
            latest[row] = max(packet.pts, latest.get(row, packet.pts))
        ahead.append((packet, row))
        if len(ahead) > MAX_REORDERING:
            yield release()
    while ahead:
        yield release()
