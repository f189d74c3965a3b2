"""What a video and a sentence say before any training: where the picture changes, and which rows match."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, pad

from whenabouts.data.batch import Batch, Text

CHANGE_REACHES = (1, 2, 4)  # rows compared on either side of a boundary


@dataclass(frozen=True, eq=False)
class Appearance:
    mean: Tensor  # (videos, width), of the rows
    centred: Tensor  # (videos, time, width), rows less that mean
    spread: Tensor  # (videos,), the typical length of a centred row
    products: Tensor  # (videos, time, time), of the centred rows
    likeness: Tensor  # (videos, time, time), cosines between centred rows; a window's length is bounded
    changes: Tensor  # (videos, time + 1, reaches), standardised, zero at the video's two ends
    steps: Tensor  # (videos, time + 1), how far each row is from the one before; zero at the video's two ends


@dataclass(frozen=True, eq=False)
class Match:
    similarity: Tensor  # (queries, time), cosine of row and sentence
    standardised: Tensor  # (queries, time), over the video
    feedback: Tensor  # (queries, time), standardised likeness to the best-matching rows
    strength: Tensor  # (queries, time), the two together
    centred: Tensor  # (queries, time), the similarity less that of the everyday sentences, in their usual spread
    scaled: Tensor  # (queries, time), the same in each row's own spread


def standardise(values: Tensor, mask: Tensor) -> Tensor:
    """Zero mean and unit spread along time, over the rows in `mask`; zero elsewhere."""
    count = mask.sum(1, keepdim=True).clamp(min=1)
    centred = (values - (values * mask).sum(1, keepdim=True) / count) * mask
    return centred * (centred.square().sum(1, keepdim=True) / count + 1e-8).rsqrt()


def similarities(batch: Batch, vectors: Tensor) -> Tensor:
    """`(queries, time)`: the dot product of each query's vector with each row of its window."""
    return (vectors[:, None] @ batch.for_queries(batch.rows).mT)[:, 0]


def smooth(values: Tensor, reach: int = 1) -> Tensor:
    return avg_pool1d(values[:, None], 2 * reach + 1, 1, reach)[:, 0]


@lru_cache(maxsize=1)  # every network of an ensemble asks about the same batch in turn
def appearance_of(batch: Batch) -> Appearance:
    with torch.autocast(batch.rows.device.type, enabled=False):
        mask = batch.row_mask
        mean = batch.rows.sum(1, keepdim=True) / batch.row_counts[:, None, None]
        centred = torch.addcmul(batch.rows, mean, mask[..., None], value=-1)
        products = centred @ centred.mT
        squares = products.diagonal(dim1=1, dim2=2)
        spread, inverse_norms = (squares.sum(1) / batch.row_counts + 1e-4).sqrt(), (squares + 1e-6).rsqrt()
        likeness = products * inverse_norms[:, None] * inverse_norms[..., None]
        inner = pad(mask[:, 1:], (1, 1))
        changes = [standardise(change, inner) for change in _changes(likeness)]
        steps = pad((squares[:, 1:] + squares[:, :-1] - 2 * products.diagonal(1, 1, 2)).clamp(min=0), (1, 1)) * inner
        over_time = torch.stack(changes, dim=-1), (steps / 2).sqrt()
        return Appearance(mean[:, 0], centred, spread, products, likeness, *over_time)


def _changes(likeness: Tensor) -> list[Tensor]:
    """At each boundary, one minus the cosine between the mean rows before and after it, for each reach."""
    time = likeness.shape[1]
    area = pad(likeness.cumsum(1).cumsum(2), (1, 0, 1, 0))  # any block's sum is then four look-ups
    here = torch.arange(time + 1, device=likeness.device)

    def block(top: Tensor, bottom: Tensor, left: Tensor, right: Tensor) -> Tensor:
        return area[:, bottom, right] - area[:, top, right] - area[:, bottom, left] + area[:, top, left]

    changes = []
    for reach in CHANGE_REACHES:
        before, after = (here - reach).clamp(min=0), (here + reach).clamp(max=time)
        norms = block(before, here, before, here) * block(here, after, here, after)
        changes.append(1 - block(before, here, here, after) * norms.clamp(min=1e-3).rsqrt())
    return changes


@lru_cache(maxsize=1)
def everyday_of(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """`(videos, time)`: the mean and spread of each row's similarities to the bank; and the window's usual spread."""
    assert batch.bank is not None
    with torch.autocast(batch.rows.device.type, enabled=False):
        spreads = batch.bank.spread(batch.rows)
        return batch.rows @ batch.bank.mean, spreads, spreads.sum(1, keepdim=True) / batch.row_counts[:, None]


def like_the_best(batch: Batch, logits: Tensor) -> Tensor:
    """Rows that look like the best-matching ones belong to the moment too, whatever their own similarity."""
    mask = batch.row_mask[batch.video_of_query]
    best = logits.masked_fill(~mask, -torch.inf).softmax(1)
    return standardise((batch.for_queries(appearance_of(batch).likeness) @ best[..., None])[..., 0], mask)


@lru_cache(maxsize=3)  # one for each level of the hierarchy
def match_of(batch: Batch, text: Text) -> Match:
    with torch.autocast(batch.rows.device.type, enabled=False):
        videos = batch.video_of_query
        mask = batch.row_mask[videos]
        similarity = similarities(batch, text.sentence)
        standardised = standardise(similarity, mask)
        feedback = like_the_best(batch, 3 * smooth(standardised))
        strength = standardise(standardise(standardised + feedback / 2, mask).clamp(-1, 2), mask)
        usual, spreads, unit = (each[videos] for each in everyday_of(batch))
        lead = (similarity - usual) * mask
        return Match(similarity, standardised, feedback, strength, lead / unit, lead / spreads)
