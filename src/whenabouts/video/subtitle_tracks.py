"""The subtitles inside a video file."""

from contextlib import suppress
from pathlib import Path

import av
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from whenabouts.core.spans import Span
from whenabouts.video.listening import packets_of, player_zero
from whenabouts.video.opening import open_container

_TEXT_CODECS = {"ass", "ssa", "mov_text", "srt", "subrip", "text", "webvtt"}  # a disc's subtitles are pictures


def subtitle_tracks(path: Path) -> list[list[tuple[Span, str]]]:
    """The cues of each track of text, the default first. A forced track holds only a few lines, so is left out."""
    with open_container(path) as container:
        streams = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context is not None
            and stream.codec_context.codec.canonical_name in _TEXT_CODECS
            and not stream.disposition & Disposition.forced
        ]
        streams.sort(key=lambda stream: not stream.disposition & Disposition.default)
        tracks: dict[int, list[tuple[Span, str]]] = {stream.index: [] for stream in streams}
        for packet in packets_of(container, [*streams]) if streams else ():
            if packet.pts is not None and packet.duration:
                start = float(packet.pts * packet.time_base) - player_zero(container)
                span = Span(max(0.0, start), start + float(packet.duration * packet.time_base))
                with suppress(av.FFmpegError):
                    lines = [each.dialogue for each in packet.decode() if isinstance(each, AssSubtitle)]
                    if text := b"\n".join(lines).decode(errors="replace").strip():
                        tracks[packet.stream_index].append((span, text))
    return [cues for cues in tracks.values() if cues]
