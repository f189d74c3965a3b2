"""spaCy's small English model. It is not on PyPI, so it comes from conda-forge on first use."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError

NAME, VERSION = "en_core_web_sm", "3.8.0"
_SECONDS_TO_DOWNLOAD = 300


def cache_folder() -> Path:
    return platformdirs.user_cache_path("whenabouts") / "text"


def fetch_parser() -> Path:
    """Its folder, downloaded if need be."""
    folder = cache_folder() / f"{NAME}-{VERSION}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            _fetch(folder)
    return folder


@cache
def has_parser() -> bool:
    """A search goes on without it, as it must on a machine with no network."""
    try:
        fetch_parser()
    except WhenaboutsError as error:
        log.warning("%s. Meanwhile each sentence is read whole, so absence, order and arrival are missed", error)
        return False
    return True


@cache
def load_parser() -> Any:
    folder = fetch_parser()
    import spacy

    try:
        return spacy.load(folder, exclude=["ner", "senter"])
    except (OSError, ValueError, KeyError) as error:
        raise WhenaboutsError(f"the sentence parser in {folder} is damaged; delete it and run again") from error


@cache
def known_verbs() -> frozenset[str]:
    """The base forms that the parser's lemmatiser lists, and one that is newer than its list."""
    return frozenset(load_parser().get_pipe("lemmatizer").lookups.get_table("lemma_index")["verb"]) | {"vlog"}


def _fetch(folder: Path) -> None:
    from rattler.exceptions import ExtractError, GatewayError

    log.info("Downloading the sentence parser, once (13 MB)")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        try:
            with ThreadPoolExecutor(1) as apart:  # a notebook's own thread already runs a loop
                apart.submit(asyncio.run, _download(Path(scratch))).result()
        except (GatewayError, ExtractError, OSError, LookupError) as error:
            raise WhenaboutsError(
                f"cannot download the sentence parser from conda-forge ({str(error).partition(chr(10))[0]}); "
                f"run once with a network, or copy the folder {folder} from a machine that has"
            ) from error
        (Path(scratch) / "package" / "site-packages" / NAME / folder.name).rename(folder)


async def _download(scratch: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    client, package = Client.default_client(timeout=_SECONDS_TO_DOWNLOAD), f"spacy-model-{NAME} =={VERSION}"
    gateway = Gateway(cache_dir=scratch / "index", client=client)
    found = await gateway.query(["conda-forge"], ["noarch"], [package], recursive=False)
    records = [record for records in found for record in records]
    if not records:
        raise LookupError(f"it does not list {package}")
    checksum, _ = await download_and_extract(client, records[-1].url, scratch / "package", records[-1].sha256)
    if checksum != records[-1].sha256:
        raise LookupError("the download does not match its checksum")
