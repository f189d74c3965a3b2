"""How good `find` is: telling present from absent, long videos, the shortlist, and real footage.

python -m benchmarks.search_quality DATA [--features QVH.h5] [--model MODEL] [--library DIR]
"""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

import whenabouts
from benchmarks.measures import auc
from whenabouts.core.spans import ScoredSpan, Span, iou
from whenabouts.data import loading
from whenabouts.data.options import Source
from whenabouts.inference.locating import locate_labels
from whenabouts.inference.model import Model
from whenabouts.labels import read
from whenabouts.metrics.recall import score
from whenabouts.search.searcher import Searcher

VIDEOS_IN_AN_HOUR, HOURS, SHORTLIST_QUERIES = 24, 12, 20


def measure(data: Path) -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as library:
        return on_footage(data, Path(library))


def on_footage(data, library):
    ids = {entry.path.stem: entry.id for entry in whenabouts.index(data / "videos", library=library).entries}
    searcher = Searcher(library)

    def found(query, video, **options):
        return searcher.search(query, videos=[ids[video]] if video else list(ids.values()), top=1, **options).moments

    labels = read(data / "videos/charades/labels.txt")
    best = [
        [ScoredSpan(m.start, m.end, m.score) for m in found(each.query, each.video, min_score=0)] for each in labels
    ]
    overlap = score([label.spans for label in labels], best)["mIoU"] / 100
    queries = json.loads(Path(__file__).with_name("presence_queries.json").read_text())["report"]
    present = [bool(found(query, video)) for video, some in queries["present"].items() for query in some]
    absent_from_one = [not found(query, video) for query in queries["absent"] for video in ids]
    absent_from_all = [not found(query, None) for query in queries["absent"]]
    return [
        (f"mean IoU with no training, {len(labels)} Charades labels", f"{overlap:.3f}", "0.35"),
        ("plainly present things found", _share(present), "80%"),
        ("plainly absent things with no match, in one video", _share(absent_from_one), "80%"),
        (f"plainly absent things with no match, in all {len(ids)} videos", _share(absent_from_all), "80%"),
    ]


def on_captions(data, features, model_path):
    labelled = loading.load(data / "qvh-captions/test.jsonl", Source(features=features))
    models = {"no training": Model.training_free(labelled.features.recipe)}
    if model_path:
        models["trained"] = Model.load(model_path)
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        apart, joined, hours = _libraries(labelled, Path(scratch))
        for name, model in models.items():
            results += [
                (f"own video against another, AUC, {name}", f"{_presence_auc(model, labelled):.3f}", "0.95"),
                (f"R1@0.5 joined into an hour, {name}", _joined(model, apart, joined, hours), "within 10% of apart"),
                (f"exact top ten kept by the shortlist, {name}", _kept(Searcher(apart, model), labelled.labels), "95%"),
            ]
    return results


def share_of_exact(searcher, query):
    """How many of the exact ten best moments a shortlisted search returns too."""
    exact, quick = (searcher.search(query, min_score=0, exact=exact).moments for exact in (True, False))
    return np.mean(
        [
            any(m.video == q.video and iou(*np.array([[m.start, m.end], [q.start, q.end]])) > 0.9 for q in quick)
            for m in exact
        ]
    )


def _kept(searcher, labels):
    shares = [share_of_exact(searcher, label.query) for label in labels[:: len(labels) // SHORTLIST_QUERIES]]
    return f"{np.mean(shares):.1%} over {len(shares)} queries"


def _presence_auc(model, labelled):
    labels, random = labelled.labels, np.random.default_rng(0)
    asks = list(labels)
    for label in labels:
        while (other := labels[random.integers(len(labels))]).group == label.group:
            pass
        asks.append(replace(other, query=label.query))
    scores = [located.moments[0].score for located in locate_labels(model, labelled.features, asks, top=1)]
    return auc(np.arange(len(asks)) < len(labels), scores)


def _libraries(labelled, scratch):
    """One library of the test videos, and one of hours made of them; each hour as {video: (offset, labels)}."""
    features, by_video = labelled.features, {}
    for label in labelled.labels:
        by_video.setdefault(label.video, []).append(label)
    chosen = np.random.default_rng(0).permutation(list(by_video))[: HOURS * VIDEOS_IN_AN_HOUR].reshape(HOURS, -1)
    hours, rows = {}, {}
    for number, videos in enumerate(chosen.tolist()):
        offsets = np.cumsum([0, *map(features.row_count, videos)]) * features.recipe.seconds_per_row
        hours[f"hour{number}"] = {video: (offsets[i], by_video[video]) for i, video in enumerate(videos)}
        rows[f"hour{number}"] = np.concatenate([features.rows(video) for video in videos])
    for name, arrays in (("apart", {video: features.rows(video) for video in by_video}), ("joined", rows)):
        with h5py.File(scratch / f"{name}.h5", "w") as file:
            file.attrs.update(encoder=features.recipe.encoder, seconds_per_row=features.recipe.seconds_per_row)
            file.update(arrays)
        whenabouts.index(features=scratch / f"{name}.h5", library=scratch / name)
    return scratch / "apart", scratch / "joined", hours


def _joined(model, apart_library, joined_library, hours):
    apart, joined = Searcher(apart_library, model), Searcher(joined_library, model)
    ids = {entry.name: entry.id for searcher in (apart, joined) for entry in searcher.library.entries()}
    answers, from_apart, from_joined = [], [], []
    for hour, parts in hours.items():
        for offset, label in ((offset, label) for offset, labels in parts.values() for label in labels):
            answers.append([Span(offset + start, offset + end) for start, end in label.spans])
            best = apart.search(label.query, videos=[ids[video] for video in parts], top=1, min_score=0).moments[0]
            shift = parts[best.video][0]
            from_apart.append([ScoredSpan(shift + best.start, shift + best.end, best.score)])
            best = joined.search(label.query, videos=[ids[hour]], top=1, min_score=0).moments[0]
            from_joined.append([ScoredSpan(best.start, best.end, best.score)])
    together, separately = (score(answers, moments)["R1@0.5"] for moments in (from_joined, from_apart))
    return f"{together:.1f} against {separately:.1f} apart ({together / separately - 1:+.1%}), {len(answers)} queries"


def _share(outcomes):
    return f"{np.mean(outcomes):.0%} ({sum(outcomes)} of {len(outcomes)})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--features", type=Path, help="measure on qvh-captions, from these features, not on footage")
    parser.add_argument("--model", type=Path, help="a model trained on them")
    parser.add_argument("--library", type=Path, help="keep the encoded footage here")
    given = parser.parse_args()
    if given.features:
        table = on_captions(given.data, given.features, given.model)
    else:
        table = on_footage(given.data, given.library) if given.library else measure(given.data)
    for work, figure, target in table:
        print(f"{work}: {figure} (target {target})")
