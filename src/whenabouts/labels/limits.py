"""Limits far above real use. Past one, a file is refused at once."""

from pathlib import Path

from whenabouts.core.errors import WhenaboutsError

FILE_BYTES = 2**30
QUERY_CHARACTERS = 10_000
SPANS_PER_LABEL = 10_000
SECONDS = 100_000_000  # above a day counted in milliseconds, so that such a file gets the message about units


def check_size(path: Path, size: int) -> None:
    if size > FILE_BYTES:
        raise WhenaboutsError(f"{path} holds {size:,} bytes, over the limit of {FILE_BYTES:,}; split it")
