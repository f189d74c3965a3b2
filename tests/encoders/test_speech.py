from importlib.metadata import distribution

import numpy as np
import pytest
import torch
from made_sound import loudness

from whenabouts import encoders
from whenabouts.encoders import speech, voice
from whenabouts.encoders.voice import SAMPLE_RATE, Utterance
from whenabouts.encoders.word_times import first_frames, words_in
from whenabouts.video.listening import read_sound

TIMES = np.arange(20 * SAMPLE_RATE) / SAMPLE_RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIMES)).astype(np.float32)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_the_chances_are_those_of_sileros_own_model():
    buzz = (np.sin(TIMES * 9) * (TIMES * (120 + 9 * np.sin(TIMES * 3)) % 1) + NOISE / 9).astype(np.float32)[: 300 * 512]
    own = torch.jit.load(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")))
    expected = [own(step, SAMPLE_RATE).item() for step in torch.from_numpy(buzz).split(512)]
    assert [chance for chance, _ in voice.chances(np.array_split(buzz, 7))] == pytest.approx(expected, abs=1e-3)


def test_noise_tones_and_silence_are_no_speech():
    assert list(voice.utterances([NOISE, np.sin(2000 * TIMES, dtype=np.float32), 0 * NOISE])) == []


def test_utterances_keep_their_times_and_fit_what_whisper_hears(monkeypatch):
    monkeypatch.setattr(voice, "chances", loudness)
    times = np.arange(90 * SAMPLE_RATE) / SAMPLE_RATE
    spans = (2, 3), (3.3, 4), (6, 6.1), (10, 80)  # a short pause, a click, and a long speech
    found = list(voice.utterances([sum((a <= times) & (times < b) for a, b in spans).astype(np.float32)]))
    assert (found[0].start, found[0].end) == pytest.approx((1.75, 4.25), abs=0.05)
    assert (found[1].start, found[-1].end) == pytest.approx((9.75, 80.25), abs=0.05)
    assert [each.start for each in found[2:]] == pytest.approx([each.end for each in found[1:-1]])
    chunks = list(speech.chunks(found))
    assert sum(map(len, chunks)) == len(found) > len(chunks)
    assert all(0 < sum(len(each.samples) for each in chunk) <= 30 * SAMPLE_RATE for chunk in chunks)


def test_tokens_begin_where_the_heads_listened():
    keys = torch.eye(3).repeat_interleave(torch.tensor([10, 25, 15]), dim=0)
    assert first_frames(9 * torch.eye(3)[None], keys[None]) == [0, 10, 35]


def test_words_are_whole_characters_with_their_punctuation():
    pieces = [b" Zo", b"\xc3", b"\xab", b",", b" hi", "猫".encode()[:2], "猫".encode()[2:], "だ".encode()]
    words = words_in(range(len(pieces)), lambda own: b"".join(pieces[at] for at in own).decode(errors="replace"))
    assert list(words) == [(0, 4, " Zoë,"), (4, 5, " hi"), (5, 7, "猫"), (7, 8, "だ")]


def test_real_speech_is_heard_at_its_time_and_a_loop_is_heard_again_in_halves(shared_data, monkeypatch):
    with read_sound(shared_data / "footage/speech/manifesto.mp4", SAMPLE_RATE, "mono") as blocks:
        samples = np.hstack(list(blocks))[0]
    # As if silence had been cut out between the two.
    chunk = [Utterance(start, samples[int(start * 16e3) : int(end * 16e3)]) for start, end in ((1, 3.8), (73.3, 77.8))]
    transcriber = encoders.transcriber("openai/whisper-tiny")
    words = {word.text.strip(" .,").lower(): word for word in transcriber.transcribe([chunk])}
    assert 2.4 < words["public"].start < 3.2 and 76.8 < words["london"].start < words["london"].end <= 77.8

    drafts = transcriber._drafts

    def looping_at_first(batch):
        own = drafts(batch)
        own[0].frames = own[0].frames if len(batch) > 1 else None
        return own

    monkeypatch.setattr(transcriber, "_drafts", looping_at_first)
    assert {"public", "london"} <= {word.text.strip(" .,").lower() for word in transcriber.transcribe([chunk])}


@pytest.mark.parametrize(
    ("seconds", "silence", "language", "log_chance", "is_no_speech"),
    [
        (2, 0.1, 0.5, -0.5, True),
        (2, 0.1, 0.9, -1.2, True),
        (2, 0.1, 0.9, -0.5, False),
        (20, 0.1, 0.5, -1.2, False),
        (20, 0.7, 0.9, -1.2, True),
    ],
)
def test_a_little_sound_must_be_more_plainly_speech(seconds, silence, language, log_chance, is_no_speech):
    chunk = [Utterance(0, NOISE[: seconds * SAMPLE_RATE])]
    assert speech._Draft(chunk, silence, language, [], [None], log_chance).is_no_speech == is_no_speech
