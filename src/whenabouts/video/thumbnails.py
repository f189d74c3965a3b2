"""Single frames as pictures."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from whenabouts.core.storage import StrPath
from whenabouts.video.listening import is_sound_only
from whenabouts.video.picture import Display
from whenabouts.video.reader import read_video
from whenabouts.video.sound_files import waveform_at


def thumbnail(path: StrPath, seconds: float, max_side: int = 320) -> bytes:
    """Take a small picture of a video. That of a file of sound is its waveform.

    Args:
        path: The video.
        seconds: The time of the frame. Past the end, it is the last frame.
        max_side: The most pixels along either side.

    Returns:
        A JPEG.

    Raises:
        UnreadableVideo: The file is missing, or is no video that can be decoded.
    """
    if is_sound_only(Path(path)):
        (picture := Image.fromarray(waveform_at(Path(path), seconds))).thumbnail((max_side, max_side))
    else:
        with read_video(Path(path)) as reader:
            frame = next(reader.frames_from(seconds)).frame
            display = Display(reader.stream, frame)
            picture = Image.fromarray(display.pixels(frame, *display.size(frame, max_side)))
    jpeg = BytesIO()
    picture.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
