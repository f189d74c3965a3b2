"""Pretrained frame and sentence encoders, each named by a hub name, a folder or (for sentences) a GloVe file."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from whenabouts.core.device_choice import asked_for, on_device
from whenabouts.core.storage import StrPath
from whenabouts.encoders.interface import EncodedSentence as EncodedSentence
from whenabouts.encoders.interface import FrameEncoder as FrameEncoder
from whenabouts.encoders.interface import TextEncoder

if TYPE_CHECKING:
    from whenabouts.encoders.speech import Transcriber

DEFAULT_FRAME_ENCODER = "google/siglip2-base-patch16-224"
DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_WORDS_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # speech is in any language
DEFAULT_SPEECH_MODEL = "openai/whisper-base"

_loading = threading.Lock()


def canonical_name(name: StrPath) -> str:
    """The name to store in a recipe: a hub name as it is, a folder or file as an absolute path."""
    path = Path(name).expanduser()
    return str(path.resolve()) if name and os.path.exists(path) else os.fspath(name)  # noqa: PTH110 (Path.exists raises on long names)


@on_device
def frame_encoder(name: StrPath = DEFAULT_FRAME_ENCODER, *, device: str | None = None) -> FrameEncoder:
    """Load the picture side of a CLIP or SigLIP model.

    Args:
        name: The model's hub name or folder.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The encoder, which is loaded once and shared by all threads of the process.

    Raises:
        WhenaboutsError: The model cannot be found or downloaded, is damaged, or is of another kind.
    """
    with _loading:
        return _frame_encoder(canonical_name(name), asked_for.get())


@on_device
def text_encoder(name: StrPath = DEFAULT_SENTENCE_ENCODER, *, device: str | None = None) -> TextEncoder:
    """Load a sentence model, the text side of a CLIP or SigLIP model, or GloVe.

    Args:
        name: The model's hub name or folder, or GloVe's text file.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        The encoder, which is loaded once and shared by all threads of the process.

    Raises:
        WhenaboutsError: The model cannot be found or downloaded, is damaged, or is of another kind.
    """
    with _loading:
        return _text_encoder(canonical_name(name), asked_for.get())


@on_device
def transcriber(name: StrPath = DEFAULT_SPEECH_MODEL, *, device: str | None = None) -> "Transcriber":
    """A Whisper model, shared by all threads of the process."""
    with _loading:
        return _transcriber(canonical_name(name), asked_for.get())


@cache
def _transcriber(name: str, device: str | None) -> "Transcriber":
    from whenabouts.encoders.speech import Transcriber

    return Transcriber(name)


@cache
def _frame_encoder(name: str, device: str | None) -> FrameEncoder:
    from whenabouts.encoders.frames import PretrainedFrames

    return PretrainedFrames(name)


@cache
def _text_encoder(name: str, device: str | None) -> TextEncoder:
    if Path(name).is_absolute() and Path(name).is_file():
        from whenabouts.encoders.glove import Glove

        return Glove(Path(name))
    from whenabouts.encoders.sentences import PretrainedSentences

    return PretrainedSentences(name)
