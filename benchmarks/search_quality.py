"""What `find` gives on real footage, with its defaults and no training.

python -m benchmarks.search_quality DATA [FOLDER...] [--library DIR]
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import whenabouts
from benchmarks.footage import FOLDERS, WORDINGS, Footage
from benchmarks.measures import auc
from whenabouts.core.spans import Span, iou, label_iou


def on_folder(footage, folder):
    searcher = whenabouts.Searcher(footage.library, subtitles=False, speech=False)
    measure = {"web": _clips, "open": _absent, "fixed-camera": _occurrences, "folders": _whole_folders}
    return measure.get(folder, _first_answers)(footage, searcher, folder)


def _clips(footage, searcher, folder):
    ids, first, listed, others = footage.ids(*footage.videos(folder)), [], [], []
    for label in footage.labels[folder]:
        found = searcher.search(label.query, videos=ids)
        clips = {moment.video for moment in found.moments}
        best = (found.moments + found.doubtful)[0]
        first.append((best.video == label.video, best.score))
        listed.append(label.video in clips)
        others.append(len(clips - {label.video}))
    right, score = np.mean(first, axis=0)
    yield "web: the right clip is first", f"{right:.1%}, at a mean score of {score:.2f}"
    yield "web: it is listed; median of others listed", f"{np.mean(listed):.1%}; {np.median(others):g}"


def _absent(footage, searcher, folder):
    ids = [entry.id for entry in footage.entries[folder]]
    matches = [bool(searcher.search(label.query, videos=ids).moments) for label in footage.labels["web"]]
    yield "open: web sentences with any match", f"{np.mean(matches):.1%}"


def _whole_folders(footage, searcher, _):
    for folder in *FOLDERS[1:], "drawn":
        ids, holding = footage.ids(*footage.videos(folder)), defaultdict(set)
        for label in footage.labels[folder]:
            holding[label.query].update(footage.ids(label.video))
        listed = [
            len(true & {moment.video_id for moment in searcher.search(query, videos=ids, top=20).moments}) / len(true)
            for query, true in holding.items()
        ]
        absent = [bool(searcher.search(label.query, videos=ids).moments) for label in footage.labels["web"][::5]]
        work = f"all {len(ids)} of {folder}: right videos listed; web sentences with a match"
        yield work, f"{np.mean(listed):.0%}; {np.mean(absent):.0%}"


def _first_answers(footage, searcher, folder):
    overlaps, matches = [], []
    for label in footage.labels[folder]:
        found = searcher.search(label.query, videos=footage.ids(label.video))
        best = (found.moments + found.doubtful)[:1]
        overlaps.append(label_iou([Span(best[0].start, best[0].end)], label.spans) if best else 0)
        matches.append(bool(found.moments))
    yield f"{folder}: mean IoU; labels with a match", f"{np.mean(overlaps):.3f}; {np.mean(matches):.0%}"
    if folder == "home":
        questions = footage.action_questions()
        answers = [searcher.search(query, videos=footage.ids(video), top=1) for query, video, _ in questions]
        is_there, matches = (
            np.array([each[2] for each in questions]),
            np.array([bool(each.moments) for each in answers]),
        )
        area = auc(is_there, [max((m.score for m in each.moments + each.doubtful), default=0) for each in answers])
        shares = f"{matches[~is_there].mean():.1%}; {matches[is_there].mean():.1%} (AUC {area:.3f})"
        yield "home: absent actions with a match; present ones", shares


def _occurrences(footage, searcher, folder):
    own_words = {label.query: [label.query] for label in footage.fixed_camera}
    for name, wordings in {"own": own_words, "choose": WORDINGS["choose"], "report": WORDINGS["report"]}.items():
        true = hit = listed = 0
        for label in footage.fixed_camera:
            for query in wordings[label.query]:
                found, left = searcher.search(query, videos=footage.ids(label.video)).moments, list(label.spans)
                for moment in found:
                    overlaps = iou(np.array(left).reshape(-1, 2), np.array([[moment.start, moment.end]]))
                    if overlaps.max(initial=0) >= 0.3:
                        left.pop(overlaps.argmax())
                true, hit, listed = true + len(label.spans), hit + len(label.spans) - len(left), listed + len(found)
        yield f"fixed camera, {name} words: listed; false or repeated", f"{hit} of {true}; {listed - hit} of {listed}"


def show(rows, note=""):
    for work, figure in rows:
        print(f"| {work} | {figure} | {note}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folders", nargs="*", default=[*FOLDERS, "open", "folders", "fixed-camera"])
    parser.add_argument("--library", type=Path, help="keep the encoded footage here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        footage = Footage(given.data, given.library or Path(scratch))
        for folder in given.folders:
            show(on_folder(footage, folder))
