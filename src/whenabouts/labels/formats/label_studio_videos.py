"""Which video a Label Studio task is about, and the frame rate at which it was labelled."""

import re
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from whenabouts.labels import values
from whenabouts.labels.problems import RowError, shown
from whenabouts.video import VIDEO_SUFFIXES

_ADDRESS = re.compile(r"/data/|[a-z][a-z\d+-]+://")
_UPLOAD_PREFIX = re.compile(r"^/data/upload/(?:\d+/)?(?:[\da-f]{8}-)?")
_RATE_KEY = re.compile(r"(?:video[ _-]?)?(?:fps|frame[ _-]?rate)", re.IGNORECASE)


def frame_rate(data: dict[str, Any]) -> float | None:
    """The task's own, which a project takes with `<Video frameRate="$fps">`."""
    for key, value in data.items():
        if _RATE_KEY.fullmatch(key) and value not in (None, ""):
            return values.frame_rate(value, key)
    return None


def video_address(data: dict[str, Any]) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    files = (text for text in texts.values() if Path(text.partition("?")[0]).suffix.lower() in VIDEO_SUFFIXES)
    address = texts.get("video") or texts.get("video_url") or next(files, None) or texts.get("url", texts.get("audio"))
    if not address:
        raise RowError(f"`data` names no video: {shown(data)}")
    return address


def video_names(addresses: set[str]) -> dict[str, str]:
    """The name that each video has on the user's own disk, or its whole path where two would share one."""
    paths = {
        address: unquote(address.partition("?d=")[2] or address.partition("?")[0])
        for address in addresses
        if _ADDRESS.match(address)
    }
    names = {address: _UPLOAD_PREFIX.sub("", path).rpartition("/")[2] for address, path in paths.items()}
    uses = Counter(name for name, _ in {(names[address], path) for address, path in paths.items()})
    unique = {address: name if uses[name] == 1 else paths[address] for address, name in names.items()}
    return {address: unique.get(address, address) for address in addresses}
