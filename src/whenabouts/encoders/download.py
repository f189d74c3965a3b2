"""Fetching one file of a model from Hugging Face into its cache. Imported only when a file is missing."""

import logging
import sys
from functools import partial
from http import HTTPStatus
from pathlib import Path
from textwrap import shorten
from typing import Any

from huggingface_hub import errors, hf_hub_download
from tqdm import tqdm

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError


def download_first(name: str, choices: tuple[str, ...], commit: str | None) -> Path | None:
    """Download the first of `choices` that the model has, if any."""
    # The bar appears only for a file that takes a while, and off a terminal it is written seldom.
    bar: Any = partial(
        tqdm, delay=1, mininterval=0.2 if sys.stderr.isatty() else 15, disable=not log.isEnabledFor(logging.INFO)
    )
    hub_log = logging.getLogger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)  # it would warn at each retry
    try:
        for choice in choices:
            try:
                return Path(hf_hub_download(name, choice, revision=commit, tqdm_class=bar))
            except errors.EntryNotFoundError as error:
                if not _is_missing(error):
                    raise
    except Exception as error:  # the HTTP client's and the Rust downloader's errors have no other common base
        raise WhenaboutsError(f"cannot download encoder {name}: {_cause(error)}") from error
    finally:
        hub_log.setLevel(level)
    return None


def _is_missing(error: errors.EntryNotFoundError) -> bool:
    """A mirror's 404 lacks the hub's header for a missing file, so the client reports it as a failed connection."""
    answer = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
    return isinstance(answer, errors.HfHubHTTPError) and answer.response.status_code == HTTPStatus.NOT_FOUND


def _cause(error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return "it is gated; accept its terms on huggingface.co and set HF_TOKEN"
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "no such folder here or model on huggingface.co; check the name (a private model needs HF_TOKEN)"
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"{error.strerror}; set HF_HOME to a writable folder with room"
    detail = str(error.__cause__ or error).partition("\n")[0]
    return f"check the name and the connection, or give a folder that holds the model ({shorten(detail, 200)})"
