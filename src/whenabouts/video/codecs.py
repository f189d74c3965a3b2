"""What a codec lets a reader leave undecoded."""

import re
from collections.abc import Iterator

from whenabouts.video.reader import Packet, Reader

_PROGRESSIVE = 1
_KEYFRAMES_STAND_ALONE = "av1", "vp9", "prores", "dnxhd", "cfhd", "mjpeg"
_START_CODE = re.compile(b"\0\0\1(.)", re.DOTALL)
_H264_IDR, _HEVC_RANDOM_ACCESS = 5, range(16, 22)  # types of unit, from table 7-1 of each standard


def has_timed_frames(reader: Reader) -> bool:
    """Whether each packet is one whole frame with its own time, so that frames can be chosen before decoding."""
    codec = reader.stream.codec_context
    if not reader.packets_have_times or reader.format == "asf":
        return False
    if codec.name == "h264":
        return bool(codec.field_order == _PROGRESSIVE)  # interlaced video can store half a frame in a packet
    return codec.name in ("hevc", *_KEYFRAMES_STAND_ALONE)


def marks_unreferenced_frames(reader: Reader) -> bool:
    """Whether the decoder can tell for sure that no other frame refers to one."""
    codec = reader.stream.codec_context
    if codec.name == "hevc":
        # With several temporal layers, a frame marked as no reference can still be one for a higher layer.
        header = codec.extradata or b""
        return len(header) > 21 and header[0] == 1 and (header[21] >> 3) & 7 <= 1
    return codec.name == "h264"


def starts_afresh(reader: Reader, packet: Packet) -> bool:
    """Whether this frame, and all that are shown after it, can be decoded with none of the packets before it.

    The keyframe flag is not enough: it is also set where a picture only begins to be refreshed, strip by strip.
    """
    codec = reader.stream.codec_context
    if not packet.is_keyframe or codec.name in _KEYFRAMES_STAND_ALONE:
        return packet.is_keyframe
    headers = _unit_headers(bytes(packet), codec.extradata or b"", 4 if codec.name == "h264" else 21)
    if codec.name == "h264":
        return any(header & 31 == _H264_IDR for header in headers)
    return any(header >> 1 in _HEVC_RANDOM_ACCESS for header in headers)


def _unit_headers(data: bytes, configuration: bytes, size_at: int) -> Iterator[int]:
    """The first byte of each unit. MP4 and Matroska put its length before each, and broadcasts a start code."""
    if len(configuration) <= size_at or configuration[0] != 1:
        yield from (found[1][0] for found in _START_CODE.finditer(data))
        return
    at, size = 0, (configuration[size_at] & 3) + 1
    while at + size < len(data) and (length := int.from_bytes(data[at : at + size])):
        yield data[at + size]
        at += size + length
