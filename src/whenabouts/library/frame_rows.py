"""Turning one video into a file of rows, in bounded memory, carrying on from wherever the file stops."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, takewhile
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np
import torch

from whenabouts.core import devices
from whenabouts.core.console import log
from whenabouts.core.device_choice import asked_for
from whenabouts.core.spans import Floats
from whenabouts.encoders import FrameEncoder
from whenabouts.library.catalogue import ROW_TYPE
from whenabouts.library.centring import Centring
from whenabouts.video.hardware import use_hardware
from whenabouts.video.reader import HardwareFailed, read_video
from whenabouts.video.sampling import is_large, sample_frames
from whenabouts.video.unchanged_runs import Still, stills

_GPU_BATCH = 160


class Encoded(NamedTuple):
    rows: int
    duration: float
    partial: bool


def write_rows(
    video: Path, out: Path, encoder: FrameEncoder, seconds_per_row: float, on_rows: Callable[[int], None]
) -> Encoded:
    """Append the rows that `out` lacks. `on_rows` hears how many there are so far."""
    try:
        return _append_rows(video, out, encoder, seconds_per_row, on_rows, hardware=asked_for.get() != "cpu")
    except HardwareFailed as error:
        log.info("%s: the hardware decoder failed (%s), so the processor carries on", video, error)
        return _append_rows(video, out, encoder, seconds_per_row, on_rows, hardware=False)


def _append_rows(
    video: Path,
    out: Path,
    encoder: FrameEncoder,
    seconds_per_row: float,
    on_rows: Callable[[int], None],
    hardware: bool,
) -> Encoded:
    row_bytes = encoder.width * ROW_TYPE.itemsize
    stop = Event()
    with out.open("ab") as file, read_video(video) as reader, ThreadPoolExecutor(1) as decoder:
        # The pool cannot wait for a thread whose start Ctrl-C cut short, so that thread must have nothing to read.
        decoder.submit(lambda: None).result()
        rows = file.tell() // row_bytes
        file.truncate(rows * row_bytes)
        on_rows(rows)
        if hardware and is_large(reader):
            use_hardware(reader, devices.device().index)
        first = max(0, rows - 1) if is_large(reader) else rows  # a row can lean on the one before it
        instants: deque[float] = deque()
        centring, repeated = Centring(first, seconds_per_row), rows - first
        pictures = sample_frames(reader, seconds_per_row, encoder.fit, first, encoder.input_size, instants.append)

        def append(block: list[Floats]) -> None:
            nonlocal rows, repeated
            block, repeated = block[repeated:], max(0, repeated - len(block))
            if block:
                file.write(np.array(block, ROW_TYPE).tobytes())
                file.flush()
                os.fsync(file.fileno())
                rows += len(block)
                on_rows(rows)

        try:
            for batch in _batches_ahead(stills(takewhile(lambda _: not stop.is_set(), pictures)), decoder):
                vectors = encoder.encode(np.stack([still.pixels for still in batch]))
                vectors = vectors.repeat([still.rows for still in batch], axis=0)
                append([row for vector in vectors for row in centring.add(vector, instants.popleft())])
            append(centring.rest())
        finally:
            stop.set()  # Ctrl-C waits for the decoding thread, which would otherwise finish its batch.
        return Encoded(rows, reader.end, reader.is_partial)


def _batches_ahead(source: Iterator[Still], decoder: ThreadPoolExecutor) -> Iterator[list[Still]]:
    """Decode the next batch while the caller encodes this one."""
    size = 4 * torch.get_num_threads() if devices.device().type == "cpu" else _GPU_BATCH
    coming = decoder.submit(list, islice(source, size))
    while batch := coming.result():
        coming = decoder.submit(list, islice(source, size))
        yield batch
