import math
from dataclasses import replace

import pytest
from planted_events import plant

import whenabouts
from whenabouts.core.spans import Span
from whenabouts.labels.noise import corrupt_labels
from whenabouts.library.feature_files import open_features
from whenabouts.settings.presets import resolve
from whenabouts.training.fitting import fit

WAYS = {"plain": {"co_teaching": False}, "default": {}, "ctr": {"objective": "iou", "teaching.warm_up": 1}}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return plant(tmp_path_factory.mktemp("planted"), videos=80)


def train(planted, labels, **changes):
    return whenabouts.train(labels, features=planted.features, settings=planted.settings | changes)


def recall(planted, model, labels, metric="R1@0.5"):
    return whenabouts.evaluate(labels, whenabouts.predict(labels, model=model, features=planted.features)).scores[
        metric
    ]


def test_the_command_trains_scores_plots_and_never_overwrites_unasked(planted, command, tmp_path):
    arguments = "train", planted.file(), *planted.options, "--preset", "plain", "--out", tmp_path / "model"
    first = command(*arguments)
    trained, blind = (float(line.split()[1]) for line in first.out.splitlines()[1:3])
    assert first.status == 0 and trained > 90 and blind < 40
    assert (tmp_path / "model/training.png").read_bytes().startswith(b"\x89PNG")
    assert recall(planted, tmp_path / "model", planted.labels) > 90

    before = (tmp_path / "model/model.json").read_bytes()
    again = command(*arguments)
    assert again.status == 2 and "--overwrite" in again.err and (tmp_path / "model/model.json").read_bytes() == before
    replaced = command(*arguments, "--overwrite", "--no-holdout", "--set", "epochs=1")
    assert replaced.status == 0 and "held-out" not in replaced.out
    assert len(list((tmp_path / "model").glob("*.safetensors"))) == 1


@pytest.mark.parametrize(("kind", "wrong"), [("random", 0.5), ("lag", 0.5)])
def test_default_learns_from_half_wrong_labels_and_says_how_many(planted, kind, wrong):
    trained = train(planted, corrupt_labels(planted.labels[:180], kind, wrong, seed=0))
    assert recall(planted, trained.model, planted.labels[180:], "R1@0.7") > 85
    assert trained.distrusted == pytest.approx(wrong, abs=0.15)


def test_default_trusts_clean_labels(planted):
    trained = train(planted, planted.labels, epochs=5)
    assert trained.distrusted < 0.05 and trained.scores["trained"]["R1@0.7"] > 90 and trained.held_out == 240


@pytest.mark.parametrize(
    ("kind", "ratio", "fewest", "most"), [("habits", 0.7, 3, 8), ("rounded-10", 0.7, 1, 2), ("habits", 0, 0, 0)]
)
def test_default_learns_the_habits_that_the_labels_show(planted, kind, ratio, fewest, most):
    features, settings = open_features([planted.features]), resolve("default", planted.settings | {"epochs": 6})
    fitted = fit(corrupt_labels(planted.labels[:200], kind, ratio, seed=0), features, settings)
    assert fewest <= len(fitted.method.noise.habits) <= most
    assert recall(planted, fitted.model, planted.labels[200:], "R1@0.7") > 85


def test_ctr_learns_from_noisy_and_missing_spans(planted):
    labels = corrupt_labels(corrupt_labels(planted.labels[:180], "random", 0.3, seed=0), "removed", 0.2, seed=1)
    trained = train(planted, labels, objective="iou", epochs=14, **{"teaching.warm_up": 10})
    assert recall(planted, trained.model, planted.labels[180:]) > 80
    assert 0.1 < trained.distrusted < 0.6


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", ["one label", "one video", "all wrong", "all the same", "whole videos"])
def test_degenerate_labels_give_finite_answers(planted, way, case):
    labels = {
        "one label": planted.labels[:1],
        "one video": planted.labels[:3],
        "all wrong": corrupt_labels(planted.labels[:24], "random", 1, seed=0),
        "all the same": [replace(planted.labels[0], qid=number) for number in range(12)],
        "whole videos": [replace(label, spans=(Span(0, 32),)) for label in planted.labels[:12]],
    }[case]
    trained = train(planted, labels, epochs=3, **WAYS[way])
    assert all(math.isfinite(epoch.loss) for epoch in trained.history[1:])
    for prediction in whenabouts.predict(planted.labels[:3], model=trained.model, features=planted.features):
        assert all(0 <= start < end <= 32 and 0 <= score <= 1 for start, end, score in prediction.moments)
        assert len({score for *_, score in prediction.moments}) > 1


def test_a_few_useless_labels_leave_the_training_free_model_as_it_was(tmp_path):
    planted = plant(tmp_path, videos=20, shared_space=True)
    model = train(planted, corrupt_labels(planted.labels[:12], "random", 1, seed=0), co_teaching=False, epochs=1).model
    trained, untrained = (
        [each.moments[0][:2] for each in whenabouts.predict(planted.labels, model=given, features=planted.features)]
        for given in (model, None)
    )
    assert trained == untrained


def test_a_model_of_short_videos_finds_a_few_seconds_in_two_hours(planted, tmp_path):
    model = train(planted, planted.labels, co_teaching=False).model
    long = plant(tmp_path, videos=1, seconds=7200)
    assert recall(long, model, long.labels) == 100


def test_one_long_video_is_enough_to_train_on(tmp_path):
    long = plant(tmp_path, videos=1, seconds=1600, events=120)
    trained = train(long, long.labels, epochs=6)
    assert trained.scores["trained"]["R1@0.5"] > 80 > trained.scores["blind"]["R1@0.5"] and trained.held_out == 120


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "epoch=3"], "did you mean 'epochs'"),
        (["--set", "epochs=many"], "epochs='many'"),
        (["--set", "epochs"], "KEY=VALUE"),
        (["--set", "iou_range=0.9,0.2"], "must rise"),
        (["--preset", "plane"], "did you mean 'plain'"),
        (["--set", "learning_rate=1e30", "--set", "epochs=3"], "learning_rate"),
    ],
)
def test_bad_settings_are_one_line(planted, command, tmp_path, arguments, message):
    outcome = command("train", planted.file(), *planted.options, "--out", tmp_path / "model", *arguments)
    assert outcome.status == 2 and message in outcome.err.splitlines()[-1]
    assert not (tmp_path / "model/model.json").exists()
