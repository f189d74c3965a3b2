"""What a few examples teach: `python -m benchmarks.teaching DATA --library DIR [PART...]`, as means of three seeds."""

import argparse
import logging
import random
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

import whenabouts
from benchmarks.footage import Footage
from whenabouts import Label, Span, labels
from whenabouts.core.spans import label_iou
from whenabouts.data import loading
from whenabouts.data.options import Source
from whenabouts.inference.detecting import occurrences
from whenabouts.metrics.detection import class_scores, mean_scores
from whenabouts.search.suggest import worth_labelling
from whenabouts.training.teaching import model_of_classes

SEEDS = range(3)
FALL = "a person falls"


def report(title, runs):
    print(f"{title}:", ", ".join(f"{key} {np.mean([run[key] for run in runs]):.3g}" for key in runs[0]), flush=True)


def room(footage, data):
    truth = [
        replace(label, query=f"event {name}") for label, name in zip(footage.fixed_camera[1:], "ABC", strict=False)
    ]
    early = [replace(label, spans=tuple(span for span in label.spans if span.end <= 90)[:4]) for label in truth]
    web, runs = footage.ids(*footage.videos("web")), []

    def first_right(searcher):
        asked = footage.labels["web"][::4]
        firsts = (searcher.search(label.query, videos=web, top=1, min_score=0).moments[0] for label in asked)
        return 100 * np.mean([it.video_id in footage.ids(label.video) for it, label in zip(firsts, asked, strict=True)])

    untrained = first_right(whenabouts.Searcher(footage.library, subtitles=False, speech=False))
    for seed in SEEDS:
        model = whenabouts.train(early, videos=data / "videos/open", library=footage.library, seed=seed).model
        searcher = whenabouts.Searcher(footage.library, model, subtitles=False, speech=False)
        later = false = 0
        for label in truth:
            found = [
                Span(it.start, it.end) for it in searcher.search(label.query, videos=footage.ids(label.video)).moments
            ]
            later += sum(label_iou([span], found) >= 0.3 for span in label.spans if span.end > 90 and found)
            false += sum(label_iou([span], label.spans) < 0.3 for span in found)
        elsewhere = sum(len(searcher.search(label.query, videos=web).moments) for label in truth)
        runs.append({"later": later, "false": false, "listed in web": elsewhere, "web first": first_right(searcher)})
    report(f"room (web first with no training {untrained:.3g})", runs)


def falls(footage, data):
    everything = [
        replace(label, query=FALL) if "falling" in label.query else label for label in footage.labels["falls"]
    ]
    for complete in False, True:
        runs = []
        for seed in SEEDS:
            listed = {True: [], False: []}
            for person in "S1", "S2", "S3", "S4":
                taught = [label for label in everything if not label.video.startswith(person)]
                folder = footage.folder / "falls"
                model = whenabouts.train(
                    taught, videos=folder, library=footage.library, complete=complete, seed=seed
                ).model
                for video in (video for video in footage.videos("falls") if video.startswith(person)):
                    found = whenabouts.detect(
                        model=model, queries=FALL, videos=footage.ids(video), library=footage.library
                    )
                    true = [span for it in everything if (it.video, it.query) == (video, FALL) for span in it.spans]
                    hits = [it for it in found if not true or label_iou([Span(it.start, it.end)], true) > 0]
                    listed[bool(true)].append(bool(hits))
            runs.append({"% of falls": 100 * np.mean(listed[True]), "% of others": 100 * np.mean(listed[False])})
        report(f"falls, complete={complete}", runs)


class Charades:
    def __init__(self, data, part):
        self.source = data / "charades-clip/features.h5"
        files = [data / f"charades-clip/classes-{split}.jsonl" for split in ("train", "test")]
        train, test = loading.load_together(files, Source(features=self.source))
        self.features, self.train, self.test = train.features, train.labels, test.labels
        if part == "choose":
            held = set(sorted({label.video for label in self.train})[::4])
            self.test = [label for label in self.train if label.video in held]
            self.train = [label for label in self.train if label.video not in held]

    def some(self, videos_a_class, seed):
        draw, names = random.Random(seed), sorted({label.query for label in self.train})
        chosen = {
            video
            for name in names
            for video in draw.sample([label.video for label in self.train if label.query == name], videos_a_class)
        }
        return [label for label in self.train if label.video in chosen]

    def scores(self, model):
        seconds = {label.video: label.duration for label in self.test}
        found = occurrences(model, self.features, seconds, model.classes, 0)
        moments = [whenabouts.Moment(video, *span, query=query) for video, query, span in found]
        at = {
            cut: mean_scores(class_scores(self.test, moments, seconds, cut / 10, complete=True)) for cut in range(2, 9)
        }
        figures = {key: at[5][key] for key in ("video AP", "AP@0.3", "F1")}
        return figures | {
            "best single threshold": max(each["F1"] for each in at.values()),
            "best by class": at[5]["best F1"],
        }


def classes(charades):
    for count in 5, 20, None:
        runs = []
        for seed in SEEDS:
            taught = charades.some(count, seed) if count else charades.train
            runs.append(
                charades.scores(whenabouts.train(taught, features=charades.source, complete=True, seed=seed).model)
            )
        report(f"classes from {count or 'all'} videos each", runs)


def suggestions(charades, rounds, each_round):
    """From two examples a class. A suggestion is answered with the true spans that it touches, or marked wrong."""
    truth = {(label.video, label.query): label for label in charades.train}
    seconds, names = {it.video: it.duration for it in charades.train}, sorted({it.query for it in charades.train})

    def answered(asked):
        true = truth.get((asked.video, asked.query))
        spans = tuple(span for span in (true.spans if true else ()) if label_iou([span], asked.spans) > 0)
        return replace(asked, spans=spans, wrong=() if spans else asked.spans)

    def at_random(draw, number):
        video = draw.choice(sorted(seconds))
        start = draw.uniform(0, max(0, seconds[video] - 10))
        return Label(number, draw.choice(names), video, (Span(start, min(start + 10, seconds[video])),), seconds[video])

    runs = []
    for seed in SEEDS:
        draw = random.Random(seed)
        first = [it for name in names for it in draw.sample([it for it in charades.train if it.query == name], 2)]
        sets = {"start": first, "suggested": list(first)}
        for _ in range(rounds):
            model = model_of_classes(sets["suggested"], charades.features)
            asked = worth_labelling(model, charades.features, seconds, names, sets["suggested"], each_round)
            sets["suggested"] += map(answered, asked)
        for times in 1, 2:
            sets[f"random x{times}"] = first + [
                answered(at_random(draw, n)) for n in range(times * rounds * each_round)
            ]
        runs.append(
            {name: charades.scores(model_of_classes(own, charades.features))["video AP"] for name, own in sets.items()}
        )
    report(f"video AP after {rounds * each_round} answers", runs)


def both_budgets(charades):
    suggestions(charades, rounds=2, each_round=100)
    suggestions(charades, rounds=3, each_round=200)


def speed(charades):
    """Each as a whole command would be, on 100 hours of rows as wide as the default encoder's."""
    with tempfile.TemporaryDirectory() as scratch:
        rows = np.concatenate([charades.features.rows(video) for video in {label.video for label in charades.train}])
        rows, folder = np.hstack([rows, rows[:, :256]]), Path(scratch)
        with h5py.File(folder / "long.h5", "w") as file:
            file.attrs["seconds_per_row"] = 1.0
            for hour in range(100):
                file[f"h{hour}"] = np.roll(rows, 251 * hour, axis=0)[:3600]
        starts = np.random.default_rng(0).uniform(0, 3500, 50).round()
        taught = [Label(n, f"class {n % 20}", f"h{n % 7}", (Span(at, at + 8),)) for n, at in enumerate(starts)]
        labels.write(taught, folder / "labels.jsonl")
        for verb in "train labels.jsonl --out model", "detect --model model --format json":
            began = time.perf_counter()
            command = [sys.executable, "-m", "whenabouts", *verb.split(), "--features", "long.h5"]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
            print(f"{verb}: {time.perf_counter() - began:.1f} s, at most {peak:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["room", "falls", "classes", "suggestions", "speed"])
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--on", choices=["choose", "report"], default="report", help="training videos, or the test set")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in given.parts:
        if part in ("room", "falls"):
            {"room": room, "falls": falls}[part](Footage(given.data, given.library), given.data)
        else:
            {"classes": classes, "suggestions": both_budgets, "speed": speed}[part](Charades(given.data, given.on))


if __name__ == "__main__":
    main()
