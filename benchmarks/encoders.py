"""The encoders beside the stock transformers processor and model: `python benchmarks/encoders.py DATA`."""

import copy
import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
import torch
import transformers

from whenabouts import encoders

SIGLIP, MINILM = encoders.DEFAULT_FRAME_ENCODER, encoders.DEFAULT_SENTENCE_ENCODER
Models = dict[str, transformers.SiglipModel]  # by precision
COLD_START = "import sys; from whenabouts import encoders; encoders.text_encoder(sys.argv[1]).encode(['a door opens'])"


def timed(work: Callable[[], object]) -> tuple[float, np.ndarray]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, np.asarray(result)


def real_frames(data: Path) -> list[np.ndarray]:
    """Three frames of each video, at their own size."""
    frames = []
    for path in sorted(data.glob("videos/*/*.mp4")):
        with av.open(path) as video:
            for part in (0.1, 0.5, 0.9):
                video.seek(int(part * video.duration))
                frames.append(next(video.decode(video=0)).to_ndarray(format="rgb24"))
    return frames


def frames_rows(data: Path, models: Models) -> list[tuple[str, str, str]]:
    processor = transformers.SiglipImageProcessorPil.from_pretrained(SIGLIP)
    ours = encoders.frame_encoder(SIGLIP)

    def stock(model: transformers.SiglipModel, frames: list[np.ndarray]) -> torch.Tensor:
        batches = processor(frames, return_tensors="pt").pixel_values.to(model.dtype).split(8)
        vectors = torch.cat([model.vision_model(batch).pooler_output for batch in batches])
        return torch.nn.functional.normalize(vectors.float())

    frames = real_frames(data)
    ours.encode(frames[:4])
    seconds, rows = timed(lambda: ours.encode(frames))
    gains, expected = against_stock(stock, frames, models, seconds)
    return [
        ("encode frames", f"{len(frames) / seconds:.0f} frames a second ({gains})", "3.3× stock float32"),
        ("least cosine of a frame's vector with the stock one", f"{(rows * expected).sum(1).min():.4f}", "0.99"),
    ]


def query_rows(queries: list[str], models: Models) -> list[tuple[str, str, str]]:
    tokenizer, ours = transformers.AutoTokenizer.from_pretrained(SIGLIP), encoders.text_encoder(SIGLIP)

    def stock(model: transformers.SiglipModel, queries: list[str]) -> torch.Tensor:
        each = (tokenizer(it.lower(), padding="max_length", max_length=64, return_tensors="pt") for it in queries)
        vectors = torch.cat([model.text_model(tokens.input_ids).pooler_output for tokens in each])
        return torch.nn.functional.normalize(vectors.float())

    ours.encode(["warm up"])
    seconds, vectors = timed(lambda: [ours.encode([query])[0].sentence for query in queries])
    gains, expected = against_stock(stock, queries, models, seconds)
    cold, _ = timed(lambda: subprocess.check_call([sys.executable, "-c", COLD_START, SIGLIP]))
    return [
        ("a SigLIP query, warm", f"{1000 * seconds / len(queries):.0f} ms ({gains})", "40 ms"),
        ("least cosine of a query's vector with the stock one", f"{(vectors * expected).sum(1).min():.4f}", "0.99"),
        ("a SigLIP query in a new process", f"{cold:.1f} s", "2 s"),
    ]


def against_stock(stock: Callable, inputs: list, models: Models, our_seconds: float) -> tuple[str, np.ndarray]:
    """Our gain over each stock model, in words, and the float32 one's vectors."""
    gains, vectors = [], {}
    for precision, model in models.items():
        stock(model, inputs[:8])
        seconds, vectors[precision] = timed(partial(stock, model, inputs))
        gains.append(f"{seconds / our_seconds:.1f}× stock {precision}")
    return ", ".join(gains), vectors["float32"]


@torch.no_grad()
def measure(data: Path) -> list[tuple[str, str, str]]:
    with (data / "charades-clip" / "train.jsonl").open() as lines:
        queries = [json.loads(line)["query"] for line in lines]
    model = transformers.AutoModel.from_pretrained(SIGLIP, dtype=torch.float32)
    models = {"float32": model, "bfloat16": copy.deepcopy(model).to(torch.bfloat16)}
    seconds, _ = timed(lambda: encoders.text_encoder(MINILM).encode(queries))
    return [
        *frames_rows(data, models),
        *query_rows(queries[:20], models),
        (f"load MiniLM and encode {len(queries):,} sentences", f"{seconds:.1f} s", "2 s"),
    ]


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(*row, sep=" | ")
