"""Turning one video's speech into words in the library, carrying on from wherever an earlier run stopped."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from whenabouts import encoders
from whenabouts.core.console import log
from whenabouts.core.moments import Said
from whenabouts.encoders.speech import CHUNKS_AT_ONCE, chunks
from whenabouts.encoders.voice import SAMPLE_RATE, utterances
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.digests import digest
from whenabouts.library.transcripts import transcript_file, write_transcript
from whenabouts.video.listening import read_sound


def speech_job(entry: Entry) -> str:
    return digest(entry.content, "speech")


def transcribe(library: Library, entry: Entry, model: str, on_seconds: Callable[[float], None]) -> None:
    """The caller holds the claim on `speech_job`. Whisper is not loaded, nor downloaded, until someone speaks."""
    work = library.work_folder / f"{speech_job(entry)}-{digest(model)}"
    done, words = _done_so_far(work)
    if done:
        log.info("%s: carrying on transcribing from where it was interrupted", entry.origin)
    with read_sound(entry.origin, SAMPLE_RATE, "mono") as blocks:
        # Finding speech again is quick, and cuts the rest just as an unbroken run would.
        left = islice(chunks(utterances(block[0] for block in blocks)), done, None)
        while batch := list(islice(left, CHUNKS_AT_ONCE)):
            on_seconds(batch[0][0].start)
            words += (heard := encoders.transcriber(model).transcribe(batch))
            with work.open("a") as file:
                print(json.dumps([len(batch), heard]), file=file, flush=True)
                os.fsync(file.fileno())
    if entry.state() == "current":  # or these may be another file's words
        write_transcript(transcript_file(library, entry, "speech"), [words], model)
    work.unlink(missing_ok=True)


def _done_so_far(work: Path) -> tuple[int, list[Said]]:
    """How many chunks, and their words. A last line that was cut off is dropped from the file."""
    done, words, size = 0, [], 0
    with suppress(FileNotFoundError), work.open("rb+") as file:
        with suppress(ValueError):
            for line in file:
                count, heard = json.loads(line[:-1])  # without its line end, a line that is whole still parses
                done, size = done + count, size + len(line)
                words += [Said(*word) for word in heard]
        file.truncate(size)
    return done, words
