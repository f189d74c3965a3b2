"""A batch with its answers, as losses and judges take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from whenabouts.core.spans import Span
from whenabouts.data.batch import Batch


@dataclass(frozen=True, eq=False)
class Spans:
    """Any number of spans for each query, kept flat since most queries have one and a few have dozens."""

    times: Tensor  # (spans, 2)
    owners: Tensor  # (spans,), the query of each
    queries: int

    @staticmethod
    def of(each: Sequence[Sequence[Span]], device: torch.device) -> "Spans":
        times = torch.tensor([span for spans in each for span in spans], device=device, dtype=torch.float32)
        owners = [query for query, spans in enumerate(each) for _ in spans]
        return Spans(times.view(-1, 2), torch.tensor(owners, device=device, dtype=torch.long), len(each))

    @cached_property
    def counts(self) -> Tensor:
        return self.owners.bincount(minlength=self.queries)

    def sum(self, per_span: Tensor) -> Tensor:
        return per_span.new_zeros(self.queries, *per_span.shape[1:]).index_add_(0, self.owners, per_span)

    def max(self, per_span: Tensor) -> Tensor:
        """For values that are not negative; zero for a query without spans."""
        owners = self.owners.view(-1, *[1] * (per_span.dim() - 1)).expand_as(per_span)
        return per_span.new_zeros(self.queries, *per_span.shape[1:]).scatter_reduce_(0, owners, per_span, "amax")

    def padded(self) -> tuple[Tensor, Tensor]:
        """`(queries, spans, 2)` times and their mask."""
        mask = torch.arange(max(1, int(self.counts.max())), device=self.times.device) < self.counts[:, None]
        times = self.times.new_zeros(*mask.shape, 2)
        times[mask] = self.times
        return times, mask


@dataclass(frozen=True, eq=False)
class LabelledBatch:
    """A batch with its answers. Its first queries are the examples'; any after them are negatives."""

    inputs: Batch
    examples: Tensor  # (examples,), indices into the dataset
    spans: Spans
    answers: Spans  # the spans and the others
    hidden: Spans
    is_whole: Tensor  # (examples, coarser levels): the level reads the same text as the last
    agreement: Tensor  # (examples,)
    labellers: Tensor  # (examples,), numbered from 0; the unnamed are one
    window_starts: Tensor  # (examples,), seconds from the video's zero
    usual_length: float  # of all the dataset's spans, in seconds

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def durations(self) -> Tensor:
        return self.inputs.durations[self.inputs.video_of_query[: len(self)]]

    @property
    def seconds_per_row(self) -> Tensor:
        return self.inputs.seconds_per_row[self.inputs.video_of_query[: len(self)]]
