"""What the first release stored opens whole. It wrote `version_1/` from generated features, in a folder `/example`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

import whenabouts
from whenabouts import encoders
from whenabouts.encoders.glove import Glove
from whenabouts.web.app import create_app

STORED = Path(__file__).with_name("version_1")
EXPECTED = json.loads((STORED / "expected.json").read_text())
TOKEN = "a-token-for-tests"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    monkeypatch.setattr(encoders, "text_encoder", lambda _: Glove(STORED / "words.txt"))


@pytest.mark.parametrize("model", EXPECTED["answers"])
def test_a_model_gives_the_answers_that_it_gave(model):
    found = whenabouts.predict("labels.jsonl", features="features.h5", model=model)[:6]
    assert np.array([each.moments[0][:2] for each in found]) == pytest.approx(
        np.array(EXPECTED["answers"][model]), abs=0.01
    )


def test_a_library_is_searched():
    searcher, label = whenabouts.Searcher("library"), whenabouts.labels.read("labels.jsonl")[0]
    ids = {entry.name: entry.id for entry in searcher.library.entries()}
    best = searcher.search(label.query, videos=[ids[label.video]], min_score=0).moments[0]
    assert len(ids) == 12
    assert (best.start, best.end) == pytest.approx(EXPECTED["answers"]["model"][0], abs=1.5)


@pytest.mark.parametrize(("work", "route"), [("reviewed", "review"), ("kept", "kept")])
def test_an_audit_with_its_decisions_and_kept_labels_export_as_they_did(work, route):
    app = create_app(audit="audit", library="library", kept="kept.sqlite", token=TOKEN)
    client = TestClient(app, base_url="http://localhost", headers={"Authorization": f"Bearer {TOKEN}"})
    exported = client.get(f"/api/{route}/export", params={"format": "jsonl"}).text
    assert list(map(json.loads, exported.splitlines())) == EXPECTED[work]
