"""A model's files from Hugging Face, through the hub's own client and cache."""

from contextlib import suppress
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


def download_if_there(name: str, file: str, snapshot: Path) -> None:
    """Add a file to a cached snapshot. If the model lacks it, that is noted as the hub's client would note it."""
    absent = snapshot.parents[1] / ".no_exist" / snapshot.name / file
    if absent.exists():
        return
    try:
        huggingface_hub.hf_hub_download(name, file, revision=snapshot.name)
    except Exception as error:
        answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)  # a mirror's is wrapped
        if getattr(answer, "status_code", None) != 404:
            raise WhenaboutsError(f"cannot download {file} of encoder {name}") from error
        with suppress(OSError):
            absent.parent.mkdir(parents=True, exist_ok=True)
            absent.touch()
