"""`index` beside a plain pipeline, and its memory on a long video: `python benchmarks/indexing.py DATA`."""

import subprocess
import sys
import tempfile
import time
from io import BytesIO
from pathlib import Path

import av
import numpy as np
import torch
import transformers
from PIL import Image

import whenabouts
from whenabouts import encoders
from whenabouts.demonstration import drawing
from whenabouts.library.catalogue import Library
from whenabouts.video import thumbnail
from whenabouts.video.writing import write_mp4

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from tiny_encoders import tiny_siglip

SIGLIP = encoders.DEFAULT_FRAME_ENCODER
EVENT = (31, 33)
# The peak is read from /proc, since getrusage would report that of this much larger parent.
INDEX_AND_REPORT_PEAK = """
import re, sys, whenabouts
whenabouts.index(sys.argv[1], library=sys.argv[2], encoder=sys.argv[3])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


class Plain:
    """Decode every frame, keep the one on screen halfway through each second, and run the stock float32 model."""

    def __init__(self) -> None:
        self.processor = transformers.SiglipImageProcessorPil.from_pretrained(SIGLIP)
        self.model = transformers.SiglipModel.from_pretrained(SIGLIP, dtype=torch.float32).vision_model.eval()
        self.encode([Image.new("RGB", (64, 64))])

    def index(self, path: Path) -> np.ndarray:
        images, previous = [], None
        with av.open(path) as video:
            for frame in video.decode(video=0):
                while frame.time > len(images) + 0.500001:
                    images.append((previous or frame).to_image())
                previous = frame
        return self.encode(images)

    @torch.inference_mode()
    def encode(self, images: list[Image.Image]) -> np.ndarray:
        batches = self.processor(images, return_tensors="pt").pixel_values.split(8)
        return torch.nn.functional.normalize(torch.cat([self.model(batch).pooler_output for batch in batches])).numpy()


def compare(work: str, videos: list[Path], target: str, plain: Plain, library: Library) -> tuple[str, str, str]:
    started = time.perf_counter()
    expected = [plain.index(video) for video in videos]
    between = time.perf_counter()
    entries = whenabouts.index(videos, library=library).added
    seconds = time.perf_counter() - between
    pairs = zip(entries, expected, strict=True)
    cosine = min((library.vectors(entry)[: len(rows)] * rows).sum(1).min() for entry, rows in pairs)
    pace = sum(entry.duration for entry in entries) / seconds
    return (
        work,
        f"{(between - started) / seconds:.1f}× ({pace:.0f} s of video a second); least cosine {cosine:.3f}",
        target,
    )


def write_quiet_room(data: Path, path: Path) -> Path:
    """A minute of one real view, with sensor noise, and for two seconds a duck that covers 1% of it."""
    room = Image.open(BytesIO(thumbnail(data / "videos/open/one-by-one-person-detection.mp4", 0, max_side=768)))
    visited, duck = room.copy(), drawing.sprite(drawing.duck, "#f8cb38").resize((64, 48))
    visited.paste(duck, (560, 330), duck)
    random = np.random.default_rng(0)
    noise = random.normal(0, 2, (2 * room.height, room.width, 1)).round().astype(np.int16)
    with write_mp4(path, room.size, 10) as writer:
        for number in range(600):
            view = np.asarray(visited if EVENT[0] <= number / 10 < EVENT[1] else room)
            grain = noise[random.integers(room.height) :][: room.height]
            writer.show((view + grain).clip(0, 255).astype(np.uint8), (number + 1) / 10)
    return path


def write_moving_video(path: Path, minutes: int) -> Path:
    """A minute of small frames, 25 a second and all different, played over and over."""
    minute = path.with_stem("minute")
    strip = np.random.default_rng(0).integers(0, 255, (9, 204, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    with write_mp4(minute, (128, 72), 25) as writer:
        for number in range(1500):
            writer.show(np.ascontiguousarray(strip[:, number : number + 128]), (number + 1) / 25)
    with av.open(minute) as template, av.open(path, "w") as out:
        stream = out.add_stream_from_template(template.streams.video[0])
        for repeat in range(minutes):
            template.seek(0)
            for packet in template.demux(video=0):
                if packet.size:
                    packet.pts = packet.dts = packet.pts + round(60 * repeat / packet.time_base)
                    packet.stream = stream
                    out.mux(packet)
    return path


def memory(scratch: Path) -> tuple[str, str, str]:
    """With a tiny encoder, whose small weights hide less of any growth."""
    encoder, peaks = tiny_siglip(scratch / "tiny"), []
    for minutes in (2, 120):
        video = write_moving_video(scratch / f"{minutes}.mp4", minutes)
        command = [sys.executable, "-c", INDEX_AND_REPORT_PEAK, video, scratch / "long", encoder]
        peaks.append(int(subprocess.check_output(command)) / 1000)
    figure = f"{peaks[1] / peaks[0]:.2f}× ({peaks[1]:.0f} and {peaks[0]:.0f} MB)"
    return "peak memory of indexing 2 hours over that of 2 minutes", figure, "at most 1.2×"


def measure(data: Path) -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        scratch, plain = Path(folder), Plain()
        library, room = Library(scratch / "library"), write_quiet_room(data, scratch / "room.mp4")
        encoders.frame_encoder(SIGLIP).encode(np.zeros((4, 64, 64, 3), np.uint8))
        moving = sorted(data.glob("videos/charades/*.mp4"))[:2]
        busy = [data / "videos/open/car-detection.mp4", data / "videos/open/bottle-detection.mp4"]
        rows = [
            compare("index moving footage", moving, "3×; cosine 0.99", plain, library),
            compare("index a fixed camera on a busy scene", busy, "6×", plain, library),
            compare("index a fixed camera on a quiet room (generated)", [room], "6×", plain, library),
        ]
        best = whenabouts.find("a yellow rubber duck", room, library=library, top=1, min_score=0)[0]
        found = (
            "a small event in that room",
            f"found at {best.start:g} to {best.end:g} s",
            "{} to {} s".format(*EVENT),
        )
        return [*rows, found, memory(scratch)]


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(*row, sep=" | ")
