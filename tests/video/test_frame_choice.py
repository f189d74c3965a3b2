"""Each frame of these videos shows its own number, so a row says exactly which one it got."""

from fractions import Fraction

import av
import numpy as np
import pytest
from generated_videos import write_video

from whenabouts.library.frame_rows import write_rows
from whenabouts.video import hardware, sampling
from whenabouts.video.reader import Reader, read_video

RATE, SECONDS, BITS = 20, 8, 8


@pytest.fixture(autouse=True)
def small_counts_as_large(monkeypatch):
    monkeypatch.setattr(sampling, "LARGE_PIXELS", 0)


def numbered(
    path,
    keyframes,
    codec="libx264",
    parameters="",
    rate=RATE,
):
    def draw(time):
        bits = (round(time * rate) % 2**BITS >> np.arange(BITS)) & 1
        return np.broadcast_to((30 + 190 * bits).repeat(16)[None, :, None], (64, 16 * BITS, 3)).astype(np.uint8)

    def set_keyframes(container, stream):
        stream.codec_context.gop_size = keyframes
        for key, value in dict(stream.codec_context.options).items():
            if key.startswith("x26"):
                stream.codec_context.options[key] = f"{value}:scenecut=0:keyint={keyframes}{parameters}"

    return write_video(path, SECONDS, rate=rate, draw=draw, codec=codec, prepare=set_keyframes)


def number(pixels):
    return int(
        (pixels[len(pixels) // 2, pixels.shape[1] // 16 :: pixels.shape[1] // 8, 1] > 125) @ 2 ** np.arange(BITS)
    )


def sampled(path, step=1.0, first_row=0):
    with read_video(path) as reader:
        numbers = [number(pixels) for pixels in sampling.sample_frames(reader, step, np.copy, first_row)]
        assert not reader.is_partial
        return numbers


@pytest.fixture
def decoded(monkeypatch):
    frames, decode = [], Reader._decoded
    monkeypatch.setattr(Reader, "_decoded", lambda *given: frames.extend(new := decode(*given)) or new)
    return frames


CODECS = [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.mp4", "libx265"), ("a.ts", "libx265"), ("a.mkv", "libx265")]


@pytest.mark.parametrize(("name", "codec"), [*CODECS, ("a.webm", "libvpx-vp9")])
def test_with_a_keyframe_each_second_nothing_else_is_decoded(tmp_path, name, codec, decoded):
    path = numbered(tmp_path / name, RATE, codec)
    assert sampled(path) == list(range(0, SECONDS * RATE, RATE))
    assert len(decoded) == SECONDS


@pytest.mark.parametrize(("name", "codec"), CODECS)
@pytest.mark.parametrize("keyframes", [7, 23, 41])
def test_every_row_gets_a_frame_of_its_own_time_and_the_same_after_an_interruption(tmp_path, name, codec, keyframes):
    path = numbered(tmp_path / name, keyframes, codec)
    for step in (0.1, 0.5, 1.0, 2.0, 4.0, 8.0):
        numbers = sampled(path, step)
        middles = [round((row + 0.5) * step * RATE) for row in range(round(SECONDS / step))]
        assert [int(each / RATE / step + 1e-6) for each in numbers] == list(range(len(middles)))
        for found, middle in zip(numbers, middles, strict=True):
            assert found == middle or (keyframes < 41 and found % keyframes == 0 and abs(found - middle) <= RATE / 2)
        half = len(numbers) // 2
        assert sampled(path, step, half) == numbers[half:]


def test_long_rows_are_filled_to_the_end(tmp_path):
    assert sampled(numbered(tmp_path / "a.mp4", 1000), 3.0) == [30, 90, 150]


def test_small_video_keeps_the_middle_frames(tmp_path, monkeypatch, decoded):
    monkeypatch.setattr(sampling, "LARGE_PIXELS", 1280 * 720)
    assert sampled(numbered(tmp_path / "a.mp4", RATE)) == list(range(RATE // 2, SECONDS * RATE, RATE))
    assert len(decoded) < SECONDS * RATE / 2


@pytest.mark.parametrize("parameters", [":intra-refresh=1", ":open-gop=1"])
def test_a_keyframe_that_cannot_stand_alone_is_not_trusted(tmp_path, parameters):
    path = numbered(tmp_path / "a.mp4", RATE, parameters=parameters)
    assert sampled(path) == list(range(RATE // 2, SECONDS * RATE, RATE))


def test_a_rate_that_drifts_from_the_clock_stays_in_its_rows(tmp_path):
    rate = Fraction(20_000, 1001)
    assert sampled(numbered(tmp_path / "a.mp4", 20, rate=rate))[:SECONDS] == list(range(0, SECONDS * 20, 20))


def test_shrinking_keeps_the_picture_and_its_colours(tmp_path):
    def tags(container, stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2

    path = write_video(tmp_path / "a.mp4", 1, (0, 1), size=(384, 256), prepare=tags)
    with read_video(path) as one, read_video(path) as other:
        whole, shrunk = (
            next(sampling.sample_frames(one, 1, np.copy)),
            next(sampling.sample_frames(other, 1, np.copy, 0, 32)),
        )
    assert shrunk.shape == (64, 96, 3)
    assert np.abs(shrunk[4::8, 4::8].astype(int) - whole[16::32, 16::32]).max() <= 2


class Card:
    """Stands in for a hardware decoder, which can fail after some packets or give a wrong picture."""

    def __init__(self, reader, fails_after=1000, is_blank=False):
        self.inner = av.CodecContext.create(reader.decoder.name, "r")
        self.inner.extradata = reader.decoder.extradata
        self.flush_buffers, self.left, self.is_blank = self.inner.flush_buffers, fails_after, is_blank

    def decode(self, packet):
        self.left -= 1
        if self.left < 0:
            raise av.error.ExternalError(1, "the card is lost")
        frames = self.inner.decode(packet)
        for plane in (plane for frame in frames for plane in frame.planes if self.is_blank):
            plane.update(bytes(plane.buffer_size))
        return frames


class NumberEncoder:
    width, input_size, fit = 2**BITS, 64, staticmethod(np.copy)

    def encode(self, frames):
        return np.eye(self.width)[[number(frame) for frame in frames]]


def stored(path):
    return np.fromfile(path, "<f2").reshape(-1, 2**BITS).astype(float)


@pytest.mark.parametrize(
    ("card", "is_used"),
    [({}, True), ({"fails_after": 0}, False), ({"fails_after": 14}, True), ({"is_blank": True}, False)],
)
def test_rows_are_right_whatever_the_hardware_does(tmp_path, monkeypatch, card, is_used):
    path, cards = numbered(tmp_path / "a.mp4", RATE), []
    monkeypatch.setattr(hardware, "_decoders", lambda reader, _: cards.append(Card(reader, **card)) or cards)
    encoded = write_rows(path, tmp_path / "rows", NumberEncoder(), 1.0, lambda rows: None)
    assert encoded == (SECONDS, pytest.approx(SECONDS), False)
    assert stored(tmp_path / "rows").argmax(1).tolist() == list(range(0, SECONDS * RATE, RATE))
    assert (card.get("fails_after", 1000) - cards[0].left > 10) == is_used


@pytest.mark.parametrize("keyframes", [RATE, 17, 23])
def test_a_keyframe_s_row_is_centred_and_the_same_wherever_a_run_stops(tmp_path, keyframes):
    path, out = numbered(tmp_path / "a.mp4", keyframes), tmp_path / "rows"
    write_rows(path, out, NumberEncoder(), 1.0, lambda rows: None)
    whole, content = stored(out), out.read_bytes()
    times = whole @ np.arange(2**BITS) / whole.sum(1) / RATE
    assert times[1:-1] == pytest.approx(np.arange(1, SECONDS - 1) + 0.5, abs=0.16)
    assert np.linalg.norm(whole, axis=1) == pytest.approx(1, abs=1e-3)
    for kept in range(1, SECONDS + 1):
        out.write_bytes(content[: len(content) // SECONDS * kept])
        assert write_rows(path, out, NumberEncoder(), 1.0, lambda rows: None).rows == SECONDS
        assert out.read_bytes() == content
