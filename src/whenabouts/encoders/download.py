"""A model's files from Hugging Face, through the hub's own client and cache."""

from pathlib import Path
from textwrap import shorten

import huggingface_hub
from huggingface_hub import errors

from whenabouts.core.errors import WhenaboutsError


def cached_folder(name: str, *files: str) -> Path | None:
    """The model's folder in the cache, if any of `files` is there. The network is not touched."""
    found = (huggingface_hub.try_to_load_from_cache(name, file) for file in files)
    return next((Path(path).parent for path in found if isinstance(path, str)), None)


def download(name: str, *patterns: str, revision: str | None = None) -> Path:
    failure: Exception
    try:
        return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except errors.GatedRepoError as error:
        failure, cause = error, "it is gated; accept its terms on huggingface.co and set HF_TOKEN"
    except errors.RepositoryNotFoundError as error:
        failure, cause = error, "no such folder here or model on huggingface.co (a private model needs HF_TOKEN)"
    except Exception as error:  # the HTTP client's and the Rust downloader's errors have no other common base
        detail = shorten(str(error).partition("\n")[0], 200)
        failure, cause = error, f"check the name, the connection and the room in HF_HOME, or give a folder ({detail})"
    raise WhenaboutsError(f"cannot download encoder {name}: {cause}") from failure
