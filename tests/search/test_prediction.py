import json

import numpy as np
import pytest
from generated_videos import write_video

import whenabouts
from whenabouts.inference.model import Model
from whenabouts.labels.label import Label
from whenabouts.library.recipe import Recipe


@pytest.fixture
def files(world, tmp_path):
    videos = {"a": world.rows(41, [("zebra", 10, 20)]), "b": world.rows(500, [("harp", 400, 412)])}
    rows = [{"qid": "x", "query": "harp", "vid": "b", "note": "mine"}, {"qid": 7, "query": "zebra", "vid": "a"}]
    (tmp_path / "queries.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "queries.jsonl", world.write(tmp_path / "f.h5", videos)


def test_unlabelled_queries_get_moments_and_a_score_for_each_two_seconds(files, tmp_path, command, monkeypatch):
    monkeypatch.setattr("whenabouts.search.predict._QUERIES_AT_ONCE", 1)
    assert command("predict", files[0], "--features", files[1], "--out", tmp_path / "out.jsonl").status == 0
    harp, zebra = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert (harp["qid"], harp["note"], harp["pred_relevant_windows"][0][:2]) == ("x", "mine", [400, 412])
    assert (zebra["qid"], zebra["pred_relevant_windows"][0][:2]) == (7, [10, 20])
    assert [len(each["pred_saliency_scores"]) for each in (harp, zebra)] == [250, 21]
    assert 5 <= np.argmax(zebra["pred_saliency_scores"]) < 10
    assert 200 <= np.argmax(harp["pred_saliency_scores"]) < 206


def test_inputs_are_never_replaced(files, command):
    for file in files:
        before = file.read_bytes()
        outcome = command("predict", files[0], "--features", files[1], "--out", file)
        assert (outcome.status, file.read_bytes()) == (2, before)


def test_a_model_of_other_features_is_refused(world, files):
    with pytest.raises(whenabouts.WhenaboutsError, match="one every 2 s"):
        whenabouts.predict(files[0], features=files[1], model=Model.training_free(Recipe(96, str(world.encoder), 2.0)))


@pytest.mark.parametrize("seconds_per_row", [1.0, 2.0])
def test_videos_are_encoded_as_the_models_were_and_agree_with_find(siglip, tmp_path, seconds_per_row):
    write_video(tmp_path / "v.mp4", seconds=9)
    model = Model.training_free(Recipe(32, str(siglip), seconds_per_row))
    (prediction,) = whenabouts.predict([Label(0, "a red square", "v")], videos=tmp_path, model=model)
    (moment,) = whenabouts.find("a red square", tmp_path / "v.mp4", model=model, top=1, min_score=0)
    assert prediction.moments[0].score == pytest.approx(moment.score)
    assert (moment.start, moment.end) in [span[:2] for span in prediction.moments]
