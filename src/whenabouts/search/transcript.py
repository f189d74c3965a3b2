"""`whenabouts.transcript`: what is said in a video, line by line."""

from pathlib import Path

from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Said
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath, write_text
from whenabouts.exports.transcripts import format_of, render_transcript
from whenabouts.library.catalogue import Library
from whenabouts.library.sound_entries import sound_entry
from whenabouts.search.words.hearing import hear
from whenabouts.search.words.stream import WordStream


@on_device
def transcript(
    path: StrPath,
    *,
    out: StrPath | None = None,
    subtitles: bool = True,
    speech_model: StrPath | None = None,
    encoding: str | None = None,
    library: StrPath | Library | None = None,
    overwrite: bool = False,
    device: str | None = None,
) -> list[Said]:
    """Give what is said in a video or a file of sound. It is transcribed once, and its pictures are not encoded.

    Args:
        path: The file.
        out: A file to write the lines to, whose name ends in `.txt`, `.srt`, `.vtt` or `.json`.
        subtitles: Give the file's subtitles where it has any, in place of transcribing.
        speech_model: A Whisper model, by hub name or folder. What another one transcribed is done again.
        encoding: That of a subtitle file that is not UTF-8 and has no byte-order mark.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        overwrite: Replace an `out` that is not this verb's own earlier output.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The lines in order of time, each with its `start`, `end` and `text`; none where nothing is said.

    Raises:
        WhenaboutsError: The file is missing or has no sound, the model is unusable, or `out` is refused.
    """
    format, outputs = format_of(out) if out else "txt", Outputs("transcript", [out], overwrite, inputs=[path])
    if not Path(path).is_file():
        raise WhenaboutsError(f"{path}: {'a folder; name one file' if Path(path).is_dir() else 'no such file'}")
    file, words = Path(path).resolve(), WordStream(Library(library), subtitles, encoding=encoding)
    listed = (entry for entry in words.library.entries_from(file) if entry.state() == "current")
    entry = next(listed, None) or sound_entry(words.library, file)[0]
    hear(words, [entry], speech_model, is_needed=True)
    lines = words.lines(entry)
    if out:
        with outputs.writing():
            write_text(Path(out), render_transcript(lines, format))
    return lines
