"""The hierarchy and the published backbones, trained by the real loop on generated videos."""

from functools import cache

import numpy as np
import pytest
import torch
from recurring_actions import EVENTS, World

from whenabouts.core.spans import iou
from whenabouts.data.batch import make_batch
from whenabouts.exports.explanation import explain, weigh_levels
from whenabouts.inference.composing import locate_labels
from whenabouts.inference.model import Model
from whenabouts.inference.query import understand
from whenabouts.settings.presets import resolve
from whenabouts.settings.published import PUBLISHED
from whenabouts.studies.hln_measures import by_level
from whenabouts.studies.runner import Study
from whenabouts.training.fitting import fit

MAP = {"clips": EVENTS, "lengths": [EVENTS], "kernel": 3, "layers": 1}
SMALL = {
    "tan": MAP,
    "ctr": MAP | {"encoder_convolutions": 1},
    "cbln": {"clips": EVENTS, "local_windows": [1], "global_pools": [2]},
    "ms_tan": {"clips": EVENTS, "scales": 2, "lengths": 2, "layers": 1},
    "holdout": 0,
    "negatives": 0,
}


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, scenes=1)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("words"))
    labels = [world.scene().label for _ in range(400)]

    @cache
    def train(hierarchy, loss="mi_pul"):
        changes = {"backbone": "2d-tan", "epochs": 25, "hierarchy": hierarchy, "levels.loss": loss}
        return fit(labels, world, resolve("plain", SMALL | changes | {"text_encoder": str(world.glove)})).model

    return train


def recall(model, world, scenes):
    found = locate_labels(model, world, [scene.label for scene in scenes], top=1)
    firsts, truths = [each.moments[0][:2] for each in found], [scene.label.spans[0] for scene in scenes]
    return np.mean(iou(np.array(firsts), np.array(truths)) >= 0.5)


def shares_found(model, world, scenes, kind):
    """For levels 1 and 2, the share of the scenes' spans of this kind that score over a half."""
    windows = [model.windowing.cut(world, scene.label.video, scene.label.duration)[0] for scene in scenes]
    texts = [query.levels for query in understand(model, [scene.label.query for scene in scenes])]
    device = next(model.networks[0].parameters()).device
    batch = make_batch(windows, [window.read(world) for window in windows], range(len(scenes)), texts, device)
    scores = model.networks[0](batch, True)
    spans = torch.tensor([getattr(scene, kind) for scene in scenes], device=device)
    exact = iou(scores.spans[:, None], spans[:, :, None]) > 0.99
    return [float((exact & (level.logits[:, None] > 0)).any(-1).float().mean()) for level in scores.coarser]


def test_mi_pul_finds_the_unlabelled_occurrences_that_ground_truth_misses(world, trained):
    scenes = [world.scene() for _ in range(100)]
    assert min(shares_found(trained(True), world, scenes, "recurrences")) > 0.9
    assert max(shares_found(trained(True), world, scenes, "other_actions")) < 0.1
    assert max(shares_found(trained(True, "ground_truth"), world, scenes, "recurrences")) < 0.4


def test_the_hierarchy_beats_a_baseline_that_learned_to_neglect_the_main_clause(world, trained):
    scenes = [world.scene(decoy=True) for _ in range(200)]
    assert recall(trained(True), world, scenes) > max(0.93, recall(trained(False), world, scenes) + 0.08)


def test_the_studys_measures_of_each_level(world, trained, tmp_path):
    study = Study([], [world.scene().label for _ in range(50)], world, tmp_path, "plain", {}, [0])
    main, _, whole = levels = by_level(trained(True), study)
    assert main["FP"] >= 100 * 2 / 20  # two of the twenty candidates outside the label are recurrences
    assert main["FN"] == whole["FN"] == 0
    assert sum(level["R1@0.7"] for level in levels) == pytest.approx(100)


@pytest.mark.parametrize("hierarchy", [True, False])
def test_an_explanation_weighs_each_levels_words(world, trained, hierarchy, tmp_path):
    model, label = trained(hierarchy), world.scene().label
    (window,) = model.windowing.cut(world, label.video, label.duration)
    moment = locate_labels(model, world, [label])[0].moments[0]
    main, middle, whole = weigh_levels(model, world, label.query, window, moment)
    words = label.query.split()
    assert (main.words, middle.words, whole.words) == (words[:2] + words[6:9], words[:2] + words[6:], words)
    assert whole.weights.argmax() == 4  # the colour
    assert tuple(whole.spans[whole.scores.argmax()]) == label.spans[0]
    explain(model, world, label.query, window, moment, tmp_path / "why.png")
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "method",
    [
        {},
        {"hierarchy": True},
        {"co_teaching": True, "folds": 2},
        {"hierarchy": True, "co_teaching": True, "objective": "iou", "teaching.warm_up": 1},
    ],
    ids=["alone", "hierarchy", "co-teaching", "both as published"],
)
@pytest.mark.parametrize("backbone", ["2d-tan", "ms-2d-tan", "cbln", "ctr"])
def test_every_backbone_learns_by_every_method(world, backbone, method, tmp_path):
    scenes = [world.scene(lit=True) for _ in range(110)]
    changes = {"backbone": backbone, "epochs": 2, "learning_rate": 0.01, "text_encoder": str(world.glove)}
    fitted = fit([scene.label for scene in scenes[30:]], world, resolve("plain", SMALL | changes | method))
    fitted.model.save(tmp_path / "model")
    assert recall(Model.load(tmp_path / "model"), world, scenes[:30]) > 0.7  # a guess gives a third at best


def test_a_preset_without_a_data_set_is_the_charades_one():
    settings = {name: resolve("default", changes) for name, changes in PUBLISHED.items()}
    assert settings["hln"] == settings["hln-charades"] != settings["hln-tacos"]
    assert settings["hln-tacos"].iou_range == (0.3, 0.7)
