"""A training step of full-size 2D-TAN (its Charades form), against a direct dense float32 version."""

import time
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from whenabouts.core import devices
from whenabouts.data.batch import Batch, Text
from whenabouts.networks.published.tan import Tan
from whenabouts.networks.seam import Inputs
from whenabouts.settings.backbones import TanSettings
from whenabouts.settings.published import TAN

SAMPLES = 16  # half the published batch, to keep the run short; a larger one hides more of the optimiser's cost
ROW_WIDTH, WORD_WIDTH, WORDS = 4096, 300, 8


class DenseTan(nn.Module):
    """2D-TAN as it is described, with the weights of `network`. Takes one video per query, a row per bin."""

    def __init__(self, settings: TanSettings, network: Tan) -> None:
        super().__init__()
        width, kernel = settings.width, settings.kernel
        self.settings, self.network = settings, network
        self.convolutions = nn.ModuleList()
        for depth, layer in enumerate(network.convolutions.layers):
            padding = 0 if depth else settings.layers * (kernel // 2)
            convolution = nn.Conv2d(width, width, kernel, padding=padding)
            convolution.weight.data = layer.weight.data.permute(1, 2, 0).reshape(width, width, kernel, kernel).clone()
            convolution.bias.data = layer.bias.data.clone()
            self.convolutions.append(convolution)

    def forward(self, batch: Batch) -> Tensor:
        """Logits, `(queries, clips, clips)`."""
        settings, network = self.settings, self.network
        spans = F.avg_pool1d(network.project_rows(batch.rows).relu().mT, settings.bins_per_clip)
        cells = spans.new_zeros(len(spans), settings.width, settings.clips, settings.clips)
        mask = spans.new_zeros(1, 1, settings.clips, settings.clips)
        length = 0
        for scale, count in enumerate(settings.lengths):
            for step in range(count):
                if length:
                    spans = F.max_pool1d(spans, 2, 1) if step else F.max_pool1d(spans, 3, 2)
                length += 2**scale
                starts = torch.arange(spans.shape[-1]) * 2**scale
                cells[:, :, starts, starts + length - 1] = spans
                mask[:, :, starts, starts + length - 1] = 1
        cells = network.project_spans(cells.movedim(1, -1)).movedim(-1, 1)
        values = F.normalize(cells * network.reader(batch.text)[..., None, None]) * mask
        values, ones = values.contiguous(), torch.ones(1, 1, settings.kernel, settings.kernel)
        for convolution in self.convolutions:
            count = F.conv2d(mask, ones, padding=convolution.padding).round()
            mask = (count > 0).float()
            values = convolution(values).relu() * (mask / count.clamp(min=1))
        return network.convolutions.head(values.movedim(1, -1))[..., 0]


def random_batch(samples: int, rows: int, inputs: Inputs) -> Batch:
    tokens = torch.randn(samples, WORDS, inputs.text_width)
    text = Text(tokens, torch.ones(samples, WORDS, dtype=torch.bool), F.normalize(tokens.mean(1)))
    features = F.normalize(torch.randn(samples, rows, inputs.row_width), dim=-1)
    counts, seconds = torch.full((samples,), rows), torch.ones(samples)
    return Batch(features, counts, seconds, counts * seconds, torch.arange(samples), text)


def step_seconds(network: nn.Module, logits_of, batches: list[Batch], dtype: torch.dtype) -> float:
    """The time of the last step; those before it warm up."""
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)
    for batch in batches:
        started = time.process_time()
        optimiser.zero_grad()
        with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            logits = logits_of(batch)
        F.binary_cross_entropy_with_logits(logits, torch.rand_like(logits)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()
    return time.process_time() - started


def measure(data: Path) -> list[tuple[str, str, str]]:
    settings, inputs = TanSettings(**TAN["charades"]), Inputs(ROW_WIDTH, WORD_WIDTH, shared_space=False)
    network = Tan(settings, inputs)
    dense, (first, last) = DenseTan(settings, network), network.cells.T
    batches = [random_batch(count, settings.clips * settings.bins_per_clip, inputs) for count in (1, SAMPLES)]
    baseline = step_seconds(dense, lambda batch: dense(batch)[:, first, last], batches, torch.float32)
    rows = []
    for dtype, target in ((torch.float32, "2×"), (torch.bfloat16, "4×")):
        work = f"a training step of full-size 2D-TAN, {str(dtype).removeprefix('torch.')}"
        if dtype not in (torch.float32, devices.fast_dtype(torch.device("cpu"))):
            rows.append((work, "this processor has no bfloat16", target))
            continue
        seconds = step_seconds(network, lambda batch: network(batch).logits, batches, dtype)
        speeds = f"{SAMPLES / seconds:.2f} against {SAMPLES / baseline:.2f} samples a second of one core"
        rows.append((work, f"{baseline / seconds:.1f}× ({speeds})", target))
    return rows
