"""Speech: how well it is found, how quickly it is transcribed, and the constants of `settings/fitted_words.py`.

python -m benchmarks.speech DATA [quality|transcribing|silence|scale|fit]...

Unrelated talk, among which phrases are sought, is the text of Debian's `fortunes` package.
"""

import json
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import av
import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

import whenabouts
from benchmarks import search
from whenabouts import encoders
from whenabouts.core.moments import Said
from whenabouts.core.spans import iou, nesting
from whenabouts.encoders.speech import chunks
from whenabouts.encoders.voice import SAMPLE_RATE, utterances
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.recipe import SOUND_ONLY
from whenabouts.library.transcripts import transcript_file, write_transcript
from whenabouts.search.stream import Scope
from whenabouts.search.words.stream import WordStream, moment_of
from whenabouts.settings.fitted_words import WordConstants
from whenabouts.text.words import plain_words
from whenabouts.video.listening import read_sound

TALK = Path("/usr/share/games/fortunes")
FITTED_ON, THRESHOLD = "manifesto", 0.25
WORDS_IN_HALF_AN_HOUR, HALF_HOURS_OF_TALK = 4500, 20
FILLERS = {"uh", "um"}


def measure(data: Path) -> list[tuple[str, str, str]]:
    return [row for part in (quality, transcribing, silence, scale) for row in part(data)]


def quality(data):
    """All four recordings are searched together: by their words alone, and with the pictures as `find` does."""
    phrases = _phrases(data)
    held_out = np.array([each["vid"] != FITTED_ON for each in phrases])
    with tempfile.TemporaryDirectory() as library:
        entries = whenabouts.index(_recordings(data), library=library).entries
        searcher = whenabouts.Searcher(library)

        def by_words(query):
            return max(searcher.words.locate(query, scope, 10, False), key=lambda moment: moment.score)

        def with_pictures(query):
            return searcher.search(query, min_score=0).moments[0]

        for among in "", f" among {HALF_HOURS_OF_TALK // 2} hours of other talk":
            scope = Scope({entry.id: entry for entry in entries + (_add_talk(searcher.library) if among else [])})
            for first_of in [by_words] if among else [by_words, with_pictures]:
                for wording, target in ("query", "90%"), ("reworded", "75%"):
                    pairs = [(first_of(each[wording]), each) for each in phrases]
                    right, place = (np.array([_overlap(how, *pair) >= 0.5 for pair in pairs]) for how in (iou, nesting))
                    scores = np.array([moment.score for moment, _ in pairs])
                    listed = right & (scores >= THRESHOLD)
                    figures = (
                        f"{right.mean():.0%} (held out: {right[held_out].mean():.0%}); "
                        f"{listed.mean():.0%} ({listed[held_out].mean():.0%}) also score {THRESHOLD}; held out, the "
                        f"mean score is {scores[held_out].mean():.2f} and {place[held_out].mean():.0%} are in place"
                    )
                    yield f"first at IoU 0.5: {wording}, {first_of.__name__}{among}", figures, "" if among else target
            share = np.mean([by_words(each["query"]).score >= THRESHOLD for each in _labels(data / "footage/web")])
            yield f"web sentences that match words{among}", f"{share:.1%}", "at most 5%"


def transcribing(data, spoken=None):
    """Processor time from samples to words. `spoken` gives other files, each with what is said in it."""
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    name = encoders.DEFAULT_SPEECH_MODEL
    processor, model = WhisperProcessor.from_pretrained(name), WhisperForConditionalGeneration.from_pretrained(name)

    def stock(samples):
        whole = {"truncation": False, "padding": "longest"} if len(samples) > 30 * SAMPLE_RATE else {}
        inputs = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True, **whole)
        return processor.batch_decode(
            model.generate(**inputs, return_timestamps=bool(whole)), skip_special_tokens=True
        )[0]

    def ours(samples):
        return "".join(word.text for word in encoders.transcriber(name).transcribe(list(chunks(utterances([samples])))))

    phrases = _phrases(data)
    spoken = spoken or {f: " ".join(p["query"] for p in phrases if p["vid"] == f.stem) for f in _recordings(data)}
    sounds = list(map(_samples, spoken))
    truths = [[word for word in plain_words(text) if word not in FILLERS] for text in spoken.values()]
    rows, seconds = [], []
    for label, work in ("stock transformers", stock), ("whenabouts", ours):
        work(sounds[0][: 10 * SAMPLE_RATE])
        started = time.process_time()
        heard = [[word for word in plain_words(work(samples)) if word not in FILLERS] for samples in sounds]
        seconds.append(time.process_time() - started)
        errors = sum(map(Levenshtein.distance, heard, truths)) / sum(map(len, truths))
        speed = sum(map(len, sounds)) / SAMPLE_RATE / seconds[-1]
        rows.append((f"transcribing, {label}", f"{speed:.1f}× real time, word error rate {errors:.1%}", ""))
    return [*rows, ("  against stock", f"{seconds[0] / seconds[1]:.1f}×", "3×, within a point")]


def silence(data):
    """The fixed-camera videos, given a soundtrack of noise, hum and notes."""
    with tempfile.TemporaryDirectory() as scratch:
        videos = [_with_noise(file, Path(scratch, file.name)) for file in sorted((data / "videos/open").glob("*.mp4"))]
        whenabouts.index(min(videos, key=lambda file: file.stat().st_size), library=Path(scratch, "warm"))
        seconds = []
        for options in {"speech": False, "subtitles": False}, {}:  # the second call adds only the listening
            started = time.process_time()
            whenabouts.index(videos, library=Path(scratch, "library"), **options)
            seconds.append(time.process_time() - started)
        lines = sum(len(whenabouts.transcript(file, library=Path(scratch, "library"))) for file in videos)
    return [("sound without speech", f"{seconds[1] / seconds[0]:.1%} more time, {lines} lines", "10%, and none")]


def scale(data, hours=1000):
    """Generated pictures, and talk from end to end: the same ten hours, copied."""
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(Path(scratch, "library"))
        talk = _add_talk(Library(Path(scratch, "talk")))
        search.generate(library, hours)
        entries = [replace(entry, key="", origin=Path(scratch, f"{entry.id}.mp4")) for entry in library.entries()]
        library.update(entries)
        library.words_folder.mkdir()
        for number, entry in enumerate(entries):
            for file in Path(scratch, "talk/words").glob(f"{talk[number % len(talk)].content}.*"):
                shutil.copy2(file, library.words_folder / f"{entry.content}.{file.name.partition('.')[2]}")
        queries = [*search.QUERIES, *(each["reworded"] for each in _phrases(data)[:20])]
        rows = []
        for speech, what, target in (False, "pictures", ""), (True, "pictures and speech", "500 ms"):
            searcher, seconds = whenabouts.Searcher(library, speech=speech), []
            searcher.warm()
            for query in queries:
                started = time.process_time()
                searcher.search(query)
                seconds.append(time.process_time() - started)
            middle, slow = 1000 * np.percentile(seconds, [50, 95])
            rows.append((f"warm query over {hours:,} hours of {what}", f"{middle:.0f} ms; 95th: {slow:.0f} ms", target))
    return rows


def fit(data):
    """Fit `WordConstants` on one recording, as two Whispers heard it, alone and among one and ten hours of talk.

    Queries that are said there count as much, in all, as those that are not: sentences of QVHighlights and Charades,
    whole and cut short.
    """
    said = [each for each in _phrases(data) if each["vid"] == FITTED_ON]
    queries = [(each[wording], each) for each in said for wording in ("query", "reworded")]
    queries += [(" ".join(each["query"].split()[at : at + 3]), each) for each in said for at in (0, 1, 2, 3)]
    random, others = np.random.default_rng(0), ("qvh-captions", "charades-clip")
    absent = [each["query"].split() for name in others for each in _labels(data / name, "train.jsonl")[:1500]]
    for (query, _), at in zip(list(queries), random.permutation(len(absent)), strict=False):
        queries.append((" ".join(absent[at] if at % 2 else absent[at][-len(query.split()) :]), None))
    quotes, meanings, is_said = [], [], []
    with tempfile.TemporaryDirectory() as library:
        talk, recording = _add_talk(Library(library)), data / f"footage/speech/{FITTED_ON}.mp4"
        for model in "openai/whisper-tiny", encoders.DEFAULT_SPEECH_MODEL:
            whenabouts.transcript(recording, library=library, speech_model=model)
            own, stream = Library(library).entries_from(recording.resolve()), WordStream(Library(library))
            for count in 0, 2, len(talk):
                corpus = stream.corpus(Scope({entry.id: entry for entry in own + talk[:count]}))
                searched = np.log(corpus.word_count)
                for query, truth in queries:
                    words = plain_words(query)
                    quote = max(corpus.quotes.matches(words, 48), key=lambda match: match.strength, default=None)
                    meaning = max(corpus.meanings.matches(query, 48, False), key=lambda m: m.strength)
                    if quote and quote.strength < 1:
                        letters = np.log(len("".join(words)))
                        quotes.append((_is_right(quote, corpus, truth), quote.strength, letters, searched))
                    if not quote or quote.strength < 1:  # the very words are found as a quote
                        meanings.append((_is_right(meaning, corpus, truth), meaning.strength, searched))
                        is_said.append(truth is not None)
    shares = np.where(is_said, np.mean(is_said), 1 - np.mean(is_said))  # leaving out exact quotes has upset the balance
    constants = WordConstants(*_logistic(quotes), *_logistic(meanings, 1 / shares))
    return [(f"fitted on {len(quotes)} quotes and {len(meanings)} meanings", str(constants), "")]


def _logistic(examples, counts=1):
    """The bias and weights of the columns after the first, by Newton's method."""
    rows = np.array(examples, float)
    right, features = rows[:, 0].copy(), np.column_stack([np.ones(len(rows)), rows[:, 1:]])
    weights = np.zeros(features.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-features @ weights))
        counted = features.T * counts
        weights += np.linalg.solve(counted * (chances * (1 - chances)) @ features, counted @ (right - chances))
    return weights.round(2).tolist()


def _is_right(match, corpus, truth):
    return bool(truth) and _overlap(nesting, moment_of(match, corpus.owners[match.track][0], 0), truth) >= 0.5


def _overlap(how, moment, label):
    spans = np.array([moment.start, moment.end]), np.array(label["relevant_windows"][0])
    return float(how(*spans)) if Path(moment.video).stem == label["vid"] else 0.0


def _labels(folder, name="labels.jsonl"):
    return [json.loads(line) for line in (folder / name).read_text().splitlines()]


@cache
def _phrases(data):
    rewordings = json.loads(Path(__file__).with_name("speech_rewordings.json").read_text())["rewordings"]
    return [label | {"reworded": rewordings[label["qid"]]} for label in _labels(data / "footage/speech")]


def _recordings(data):
    return sorted(file for file in (data / "footage/speech").iterdir() if file.suffix != ".jsonl")


def _samples(file):
    with read_sound(file, SAMPLE_RATE, "mono") as blocks:
        return np.hstack(list(blocks))[0]


def _add_talk(library):
    """Entries of half an hour each, whose words come at an even pace."""
    files = (TALK / name for name in ("people", "work", "science", "politics", "wisdom", "literature", "education"))
    words = [word for file in files for word in file.read_text(errors="ignore").split() if word[0].isalnum()]
    entries = []
    for number in range(HALF_HOURS_OF_TALK):
        name = f"{number:032x}"
        entries.append(Entry(name, library.path / f"talk{number}.mp3", "", "", name, SOUND_ONLY, 1800, 1800.0))
        own = words[number * WORDS_IN_HALF_AN_HOUR :][:WORDS_IN_HALF_AN_HOUR]
        timed = [Said(0.4 * at, 0.4 * (at + 1), f" {word}") for at, word in enumerate(own)]
        write_transcript(transcript_file(library, entries[-1], "speech"), [timed])
    library.update(entries)
    WordStream(library).prepare(Scope({entry.id: entry for entry in entries}))
    return entries


def _with_noise(video, out, rate=48_000):
    with av.open(video) as source, av.open(out, "w") as target:
        picture, sound = target.add_stream_from_template(source.streams.video[0]), target.add_stream("aac", rate)
        times, random = np.arange(rate * source.duration // av.time_base) / rate, np.random.default_rng(0)
        notes = np.sin(2 * np.pi * times * 220 * 2 ** (2 * times // 1 * 7 % 12 / 12)) * np.exp(-6 * (times % 0.5))
        wave = 0.3 * notes + 0.05 * np.sin(2 * np.pi * 50 * times) + random.normal(0, 0.03, (2, len(times)))
        frame = av.AudioFrame.from_ndarray(wave.astype(np.float32), "fltp", "stereo")
        frame.sample_rate, frame.pts = rate, 0
        packets = [packet for packet in source.demux(video=0) if packet.size]
        for packet in packets:
            packet.stream = picture
        target.mux(packets + sound.encode(frame) + sound.encode(None))
    return out


if __name__ == "__main__":
    torch.set_num_threads(1)
    for part in sys.argv[2:] or ["measure"]:
        for work, figure, target in globals()[part](Path(sys.argv[1])):
            print(f"{work}: {figure}" + (f" (target {target})" if target else ""), flush=True)
