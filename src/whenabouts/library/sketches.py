"""Sketches of the library: its rows averaged in short blocks and gathered in a few files that one pass can scan.

They are derived from the rows, so any that are damaged, mostly dead or small are thrown away and made again.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from whenabouts.core.console import progress
from whenabouts.core.storage import replacing
from whenabouts.encoders.bank import SentenceBank
from whenabouts.library.catalogue import Entry, Library

FORMAT_VERSION = 1  # part of the folder's name, so releases that differ leave each other's sketches alone
BLOCK_ROWS = 3
_BLOCKS_PER_SHARD = 2**16
_BLOCKS_READ_AT_ONCE = 2**11


@dataclass(frozen=True, eq=False)
class Shard:
    blocks: Tensor  # (blocks, width), unit vectors in float16, memory-mapped
    spreads: Tensor  # (blocks,), of each block's similarities to everyday sentences
    places: dict[str, tuple[int, int]]  # the blocks of each entry's content


def sketch(library: Library, entries: Sequence[Entry], bank: SentenceBank) -> list[Shard]:
    """Shards that cover `entries`, which are all those of one recipe. Only what is new is read and written."""
    wanted = {entry.content: entry for entry in entries}
    if not os.access(library.path, os.W_OK):
        return list(_new_shards(library, list(wanted.values()), bank))
    key = repr((FORMAT_VERSION, entries[0].recipe)).encode() + bank.sentences.numpy().tobytes()
    folder = library.sketches_folder / hashlib.sha256(key).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        shards = {path: _load(path) for path in sorted(folder.glob("*.safetensors"))}
        growing = wanted.keys() - {content for shard in shards.values() if shard for content in shard.places}
        kept = []
        for path in list(shards):
            if (shard := shards.pop(path)) and _is_worth_keeping(shard, wanted, bool(growing)):
                kept.append(shard)
                wanted = {content: entry for content, entry in wanted.items() if content not in shard.places}
            else:
                del shard  # which unmaps it
                _delete(path)
        for shard in _new_shards(library, list(wanted.values()), bank):
            path = folder / f"{uuid.uuid4().hex}.safetensors"
            with replacing(path) as scratch:
                tensors = {"blocks": shard.blocks, "spreads": shard.spreads}
                save_file(tensors, scratch, {"places": json.dumps(shard.places)})
            kept.append(_load(path) or shard)
    return kept


def drop_outdated(library: Library) -> int:
    """Delete the shards that hold anything of a video that has left the library. Return their size."""
    freed = 0
    for folder in library.sketches_folder.glob("[0-9a-f]" * 16):
        with FileLock(folder / "lock"):
            used = {entry.content for entry in library.entries()}
            for path in folder.glob("*.safetensors"):
                if not _holds_only(path, used):
                    freed += _delete(path)
    return freed


def _holds_only(path: Path, contents: set[str]) -> bool:
    shard = _load(path)
    return shard is not None and shard.places.keys() <= contents


def _delete(path: Path) -> int:
    """Return the bytes freed. Windows refuses while any process has the file mapped, and a later call tries again."""
    size = path.stat().st_size
    try:
        path.unlink()
    except PermissionError:
        return 0
    return size


def block_count(entry: Entry) -> int:
    return -(-entry.rows // BLOCK_ROWS)


def _is_worth_keeping(shard: Shard, wanted: dict[str, Entry], growing: bool) -> bool:
    live = sum(last - first for content, (first, last) in shard.places.items() if content in wanted)
    # A small shard is made again along with new videos, or each of those would come to have a file of its own.
    return 2 * live > len(shard.blocks) and not (growing and live < _BLOCKS_PER_SHARD // 8)


def _load(path: Path) -> Shard | None:
    try:
        with safe_open(path, "pt") as file:
            return Shard(file.get_tensor("blocks"), file.get_tensor("spreads"), json.loads(file.metadata()["places"]))
    except SafetensorError:
        return None


def _new_shards(library: Library, entries: Sequence[Entry], bank: SentenceBank) -> Iterator[Shard]:
    blocks, spreads, places, size = [], [], {}, 0
    with progress("Preparing the library for search (once)", sum(map(block_count, entries))) as advance:
        for entry in entries:
            for first in range(0, entry.rows, _BLOCKS_READ_AT_ONCE * BLOCK_ROWS):
                rows = library.vectors(entry, first, first + _BLOCKS_READ_AT_ONCE * BLOCK_ROWS)
                pooled = _pooled(torch.from_numpy(rows))
                blocks.append(pooled.half())
                spreads.append(bank.spread(pooled))
                advance(len(pooled))
            places[entry.content] = size, size + block_count(entry)
            size += block_count(entry)
            if size >= _BLOCKS_PER_SHARD or entry is entries[-1]:
                yield Shard(torch.cat(blocks), torch.cat(spreads), places)
                blocks, spreads, places, size = [], [], {}, 0


def _pooled(rows: Tensor) -> Tensor:
    whole_blocks = functional.pad(functional.normalize(rows.float()), (0, 0, 0, -len(rows) % BLOCK_ROWS))
    return functional.normalize(whole_blocks.unflatten(0, (-1, BLOCK_ROWS)).sum(dim=1))
