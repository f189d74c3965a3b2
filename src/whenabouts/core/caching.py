"""Arrays that are slow to make and can always be made again."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import replacing


def cached_array(path: Path, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """The array saved at `path`, which names all that it depends on; made and saved if it is missing or damaged."""
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    array = make()
    try:
        with replacing(path) as scratch:
            np.save(scratch, array)
    except (WhenaboutsError, OSError) as error:
        log.warning("not cached, so this will be slow again: %s", error)
    return array
