"""Every shell and Python block of docs/guides, run in order on tiny footage with tiny encoders.

A block whose introduction ends in "as `NAME`:" is saved under that name instead.
"""

import csv
import re
import shlex
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from fastapi.testclient import TestClient
from generated_videos import write_video
from shrunken import OPTIONS_BY_VERB
from tiny_encoders import tiny_bert, tiny_siglip

from whenabouts import Label, Model, Span, encoders, labels
from whenabouts.training import loop
from whenabouts.web import server

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
BLOCK = re.compile(r"(?:as `(?P<file>\S+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
SECONDS = 20
# The demo's videos that the guides name, with their events at about the same times.
EVENTS = {"lakeside-02": (0, 4), "lakeside-03": (1, 4), "lakeside-05": (8, 12), "lakeside-12": (12, 17)}
EVENTS |= {f"lakeside-{20 + number}": (2 * number, 2 * number + 4) for number in range(8)}
LABELS = [
    Label(qid, f"a red square appears {qid}", video, (Span(*event),), SECONDS)
    for qid, (video, event) in enumerate(EVENTS.items())
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guides")
    for video, event in EVENTS.items():
        write_video(folder / "videos" / f"{video}.mp4", SECONDS, event, rate=2)
    tiny_siglip(folder / "siglip")
    tiny_bert(folder / "bert")
    return folder


@pytest.fixture
def served(monkeypatch):
    """What each server said of its footage and its audit. It is asked once, in place of running until Ctrl-C."""
    answers = []

    def visit(running, _):
        app = running.config.app
        with TestClient(app, "http://localhost", headers={"Authorization": f"Bearer {app.state.token}"}) as client:
            assert client.get("/").status_code == 200
            answers.append({route: client.get(f"/api/{route}").json() for route in ("footage", "review")})

    monkeypatch.setattr(server, "_run", visit)
    return answers


@pytest.fixture
def follow(made, served, tmp_path, monkeypatch, command):
    """Follow a guide in a folder like the demo's, and return all that its commands printed."""
    monkeypatch.setattr(encoders, "DEFAULT_FRAME_ENCODER", str(made / "siglip"))
    monkeypatch.setattr(encoders, "DEFAULT_SENTENCE_ENCODER", str(made / "bert"))
    monkeypatch.setattr(loop, "MOST_EPOCHS", 2)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    Path("videos").symlink_to(made / "videos")
    labels.write(LABELS[:-2], "labels.jsonl")
    labels.write(LABELS[-2:], "test.jsonl")

    def shell(line, options_by_verb):
        line, _, redirected = line.partition(" > ")
        words = shlex.split(line, comments=True)
        with monkeypatch.context() as patch:
            while "=" in words[0]:
                patch.setenv(*words.pop(0).split("=", 1))
            program, verb, *arguments = words
            assert program == "whenabouts"
            outcome = command(verb, *arguments, *{"serve": ["--port=0"], **options_by_verb}.get(verb, []))
        # An encoder with random weights knows no words, so a search may well find nothing.
        assert outcome.status in ((0, 1) if verb == "find" else (0,)), f"{line}\n{outcome.err}"
        if redirected:
            Path(redirected).write_text(outcome.out, encoding="utf-8")
        return outcome.out

    def run(guide, **options_by_verb):
        printed, names = [], {}
        for block in BLOCK.finditer((GUIDES / guide).read_text(encoding="utf-8")):
            if block["file"]:
                Path(block["file"]).write_text(block["text"], encoding="utf-8")
            elif block["language"] == "sh":
                printed += [shell(line, options_by_verb) for line in block["text"].replace("\\\n", "").splitlines()]
            elif block["language"] == "python":
                exec(block["text"], names)
            else:
                assert block["language"] in ("text", "toml"), "a block that nothing runs"
        return "".join(printed)

    return run


def write_features(path):
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        file.update({video: random.random((SECONDS, 16), np.float32) for video in EVENTS})


def test_search_footage(follow, served):
    follow("search-footage.md")
    assert len(list(Path("clips").glob("*.mp4"))) == 3 and Path("buses.png").stat().st_size
    assert served[0]["footage"]["total"] == len(EVENTS)


def test_teach_an_event(follow, served):
    printed = follow("teach-an-event.md")
    assert all(f"{video}.mp4" in printed for video in EVENTS)
    suggested = list(csv.DictReader(Path("next.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(suggested) == 5
    assert all(abs(float(row["start"]) - EVENTS[Path(row["video"]).stem][0]) <= 1 for row in suggested)
    assert list(Model.load("inspector-2").classes) == ["the inspector calls"]
    assert served[0]["footage"]["total"] == len(EVENTS)


def test_clean_labels(follow, served):
    printed = follow("clean-labels.md")
    assert "R1@0.5" in printed and "blind" in printed
    assert Path("checked/report.html").exists() and len(labels.read("checked/corrected.jsonl")) == len(LABELS) - 2
    assert labels.read("shifted.jsonl")[2].spans == (Span(5.5, 9.5),)
    assert served[0]["review"]["labels"] == len(LABELS) - 2


def test_reproduce_a_paper(follow):
    for part, chosen in ("train", LABELS[:-2]), ("test", LABELS[-2:]):
        lines = [f"{each.video} {each.spans[0].start} {each.spans[0].end}##a square appears.\n" for each in chosen]
        Path(f"charades_sta_{part}.txt").write_text("".join(lines))
        Path(f"Charades_v1_{part}.csv").write_text("id,length\n" + "".join(f"{it.video},{SECONDS}\n" for it in chosen))
    Path("glove.6B.300d.txt").write_text("a 1 0 0 1\nsquare 0 1 0 1\nappears 0 0 1 1\n")
    write_features("vgg_rgb_features.hdf5")
    write_features("charades_i3d_rgb_25fps.hdf5")
    printed = follow("reproduce-a-paper.md", **OPTIONS_BY_VERB)
    assert Model.load("model").depth == 3 and "R1@0.5" in printed
    assert Path("study/ratios.md").read_text().count("ctr-printed") == 3


def test_add_a_backbone(follow, tmp_path, monkeypatch, request):
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop("tiny_backbone", None))
    write_features("features.h5")
    follow("add-a-backbone.md")
    assert len(Path("predictions.jsonl").read_text().splitlines()) == len(LABELS) - 2


def test_every_guide_is_followed():
    assert all(f"test_{guide.stem.replace('-', '_')}" in globals() for guide in GUIDES.glob("*.md"))
