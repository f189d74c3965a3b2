"""The footage on which picture search is fitted and measured, indexed once, with the questions asked of it."""

import json
from functools import cached_property
from pathlib import Path

import whenabouts
from whenabouts import labels
from whenabouts.demonstration.footage import render
from whenabouts.library.catalogue import LibraryFeatures

FOLDERS = "web", "home", "cctv", "falls"
DRAWN_VIDEOS = 24
WORDINGS = json.loads(Path(__file__).with_name("wordings.json").read_text())


class Footage:
    def __init__(self, data: Path, library: Path):
        self.folder, self.library = data / "footage", library
        self.entries = {"web": whenabouts.index(features=self.folder / "web/features.h5", library=library).entries}
        for name, path in [*((name, self.folder / name) for name in FOLDERS[1:]), ("open", data / "videos/open")]:
            self.entries[name] = whenabouts.index(path, library=library, speech=False).entries
        self.labels = {name: labels.read(self.folder / name / "labels.jsonl") for name in FOLDERS}
        # No real set lists every occurrence of a plain thing that recurs. The demo's "the ..." are names to be taught.
        if not (truth := library / "drawn.jsonl").exists():
            (library / "drawn").mkdir(exist_ok=True)
            labels.write(render(library / "drawn", DRAWN_VIDEOS, seed=1), truth)
        self.labels["drawn"] = [label for label in labels.read(truth) if not label.query.startswith("the ")]
        self.entries["drawn"] = whenabouts.index(library / "drawn", library=library, speech=False).entries
        self.actions = labels.read(self.folder / "home/actions.jsonl")
        self.fixed_camera = labels.read(self.folder / "fixed-camera.jsonl")

    @cached_property
    def features(self):
        """By the names that the labels use."""
        entries = {
            Path(entry.name).stem if entry.path else entry.key: entry for own in self.entries.values() for entry in own
        }
        return LibraryFeatures(whenabouts.Library(self.library), self.entries["web"][0].recipe, entries)

    def ids(self, *videos):
        return [self.features.entries[video].id for video in videos]

    def videos(self, folder):
        return sorted({label.video for label in self.labels[folder]})

    def action_questions(self):
        """Every class in every video, and whether it is there; the labels are complete."""
        held = {(label.query, label.video) for label in self.actions}
        queries, videos = (sorted(set(column)) for column in zip(*held, strict=True))
        return [(query, video, (query, video) in held) for query in queries for video in videos]
