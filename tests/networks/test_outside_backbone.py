"""The worked example of docs/guides/add-a-backbone.md, run as it stands there."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from planted_events import plant

import whenabouts
from whenabouts import Model, WhenaboutsError

GUIDE = (Path(__file__).parents[2] / "docs/guides/add-a-backbone.md").read_text()


@pytest.fixture
def planted(tmp_path, monkeypatch):
    (tmp_path / "tiny_backbone.py").write_text(re.search(r"```python\n(.*?)```", GUIDE, re.S)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    planted = plant(tmp_path)
    planted.file()
    yield planted
    sys.modules.pop("tiny_backbone", None)


def test_the_guide_s_commands_train_it_and_it_loads_only_when_allowed(planted, command, monkeypatch):
    (_, *train), (allowed, _, *predict) = map(shlex.split, re.findall(r"```sh\n(.*?)```", GUIDE, re.S))
    assert command(*train, "--set", f"text_encoder={planted.words}", "--set", "epochs=6").status == 0
    del sys.modules["tiny_backbone"]
    refused = command(*predict)
    assert refused.status == 2 and "WHENABOUTS_BACKBONES" in refused.err and "tiny_backbone" not in sys.modules
    assert Model.load("model", backbone="tiny_backbone:Tiny").networks[0].fused_width == 48
    monkeypatch.setenv(*allowed.split("="))
    assert command(*predict).status == 0
    assert whenabouts.evaluate("labels.jsonl", "predictions.jsonl")["R1@0.5"] > 90


def test_an_entry_point_gets_the_hierarchy_the_audit_and_saving(planted, tmp_path):
    (info := tmp_path / "tiny-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: tiny\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[whenabouts.backbones]\ntiny = tiny_backbone:Tiny\n")
    settings = planted.settings | {"backbone": "tiny", "hierarchy": True, "epochs": 3, "folds": 2}
    whenabouts.train(planted.labels, features=planted.features, settings=settings, out="model")
    assert Model.load("model").depth == 3
    assert whenabouts.audit(planted.labels, features=planted.features, settings=settings).summary.judges_recall > 80


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"backbone": "compat"}, "did you mean 'compact'"),
        ({"backbone": "nowhere:Tiny"}, "install its package"),
        ({"backbone": "os:getcwd"}, "is no backbone"),
        ({"backbone": "tiny_backbone:Tiny", "custom.depth": 2}, "depth"),
    ],
)
def test_a_wrong_name_or_setting_is_told(planted, settings, cause):
    with pytest.raises(WhenaboutsError, match=cause):
        whenabouts.train(planted.labels, features=planted.features, settings=settings)


@pytest.mark.parametrize("objective", ["likelihood", "iou"])
def test_a_published_backbone_learns_to_say_not_here(tmp_path, objective):
    planted = plant(tmp_path, videos=80)
    settings = planted.settings | {"backbone": "2d-tan", "objective": objective, "epochs": 6}
    model = whenabouts.train(planted.labels[:200], features=planted.features, preset="plain", settings=settings).model
    held = {(label.video, label.query) for label in planted.labels}
    asked = sorted({(label.video, other.query) for label in planted.labels[204:] for other in planted.labels})
    labels = [whenabouts.Label(qid, query, video) for qid, (video, query) in enumerate(asked)]
    found = whenabouts.predict(labels, features=planted.features, model=model)
    assert sum((each.moments[0].score > 0.5) == ((each.video, each.query) in held) for each in found) > 0.9 * len(found)
