"""The encoders beside the stock transformers processor and float32 model: `python benchmarks/encoders.py DATA`."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
import torch
import transformers

from whenabouts import encoders

SIGLIP, MINILM = encoders.DEFAULT_FRAME_ENCODER, encoders.DEFAULT_SENTENCE_ENCODER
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


def frames_rows(data: Path, model: transformers.SiglipModel) -> list[tuple[str, str, str]]:
    processor = transformers.SiglipImageProcessorPil.from_pretrained(SIGLIP)
    ours = encoders.frame_encoder(SIGLIP)

    def stock(frames: list[np.ndarray]) -> torch.Tensor:
        batches = processor(frames, return_tensors="pt").pixel_values.split(8)
        return torch.nn.functional.normalize(torch.cat([model.vision_model(batch).pooler_output for batch in batches]))

    frames = real_frames(data)
    stock(frames[:1]), ours.encode(frames[:4])
    stock_seconds, expected = timed(lambda: stock(frames))
    seconds, rows = timed(lambda: ours.encode(frames))
    return [
        ("encode frames", f"{stock_seconds / seconds:.1f}× ({len(frames) / seconds:.0f} frames a second)", "3.3×"),
        ("least cosine of a frame's vector with the stock one", f"{(rows * expected).sum(1).min():.4f}", "0.99"),
    ]


def query_rows(queries: list[str], model: transformers.SiglipModel) -> list[tuple[str, str, str]]:
    tokenizer, ours = transformers.AutoTokenizer.from_pretrained(SIGLIP), encoders.text_encoder(SIGLIP)

    def stock(query: str) -> np.ndarray:
        ids = tokenizer(query.lower(), padding="max_length", max_length=64, return_tensors="pt").input_ids
        return torch.nn.functional.normalize(model.text_model(ids).pooler_output)[0].numpy()

    stock("warm up"), ours.encode(["warm up"])
    stock_seconds, expected = timed(lambda: [stock(query) for query in queries])
    seconds, vectors = timed(lambda: [ours.encode([query])[0].sentence for query in queries])
    cold, _ = timed(lambda: subprocess.check_call([sys.executable, "-c", COLD_START, SIGLIP]))
    return [
        ("a SigLIP query, warm", f"{1000 * seconds / len(queries):.0f} ms ({stock_seconds / seconds:.1f}×)", "40 ms"),
        ("least cosine of a query's vector with the stock one", f"{(vectors * expected).sum(1).min():.4f}", "0.99"),
        ("a SigLIP query in a new process", f"{cold:.1f} s", "2 s"),
    ]


@torch.no_grad()
def measure(data: Path) -> list[tuple[str, str, str]]:
    with (data / "charades-clip" / "train.jsonl").open() as lines:
        queries = [json.loads(line)["query"] for line in lines]
    model = transformers.AutoModel.from_pretrained(SIGLIP, dtype=torch.float32)
    seconds, _ = timed(lambda: encoders.text_encoder(MINILM).encode(queries))
    return [
        *frames_rows(data, model),
        *query_rows(queries[:20], model),
        (f"load MiniLM and encode {len(queries):,} sentences", f"{seconds:.1f} s", "2 s"),
    ]


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(*row, sep=" | ")
