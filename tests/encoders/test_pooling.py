import json

import numpy as np
import pytest
import torch
from planted_events import plant
from tiny_encoders import tiny_bert

import whenabouts
from whenabouts import encoders
from whenabouts.encoders.pooling import POOLINGS
from whenabouts.inference.query import understand


def pooled_by(folder, settings):
    tiny_bert(folder)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(settings))
    return folder


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "cls"),
        ({"pooling_mode_max_tokens": True}, "max"),
        ({"pooling_mode_lasttoken": True}, "lasttoken"),
        ({"pooling_mode": "cls", "include_prompt": True}, "cls"),
    ],
)
def test_a_models_own_pooling_is_used(tmp_path, settings, mode):
    encoder, plain = (
        encoders.text_encoder(pooled_by(tmp_path / "a", settings)),
        encoders.text_encoder(tiny_bert(tmp_path)),
    )
    own, mean, asked = (each.encode(["a red ball"])[0].sentence for each in (encoder, plain, plain.pooled_by(mode)))
    assert (encoder.pooling, plain.pooling) == (mode, "mean")
    assert np.array_equal(own, asked)
    assert not np.allclose(own, mean, atol=0.01)


def test_each_mode_by_hand():
    states = torch.tensor([[[1.0, 6.0], [5.0, 0.0], [3.0, 3.0]]])
    assert {mode: pool(states)[0].tolist() for mode, pool in POOLINGS.items()} == {
        "mean": [3, 3],
        "mean_sqrt_len_tokens": [3, 3],
        "cls": [1, 6],
        "max": [5, 6],
        "lasttoken": [3, 3],
        "weightedmean": [20, 15],
    }


def test_joined_modes_are_refused(tmp_path):
    with pytest.raises(whenabouts.WhenaboutsError, match=r"pools by cls\+max"):
        encoders.text_encoder(pooled_by(tmp_path, {"pooling_mode": ["cls", "max"]}))


def test_a_model_from_the_first_release_keeps_the_mean_that_it_was_trained_on(tmp_path):
    planted, bert = plant(tmp_path / "data", videos=6), pooled_by(tmp_path / "bert", {"pooling_mode": "cls"})
    settings = planted.settings | {"text_encoder": str(bert), "epochs": 1, "co_teaching": False}
    whenabouts.train(planted.labels, features=planted.features, settings=settings, out=tmp_path / "model")
    description = json.loads((file := tmp_path / "model" / "model.json").read_text())
    assert description.pop("text_pooling") == "cls"
    file.write_text(json.dumps(description))
    (read,) = understand(whenabouts.Model.load(file.parent), ["a ball"])[0].levels
    assert np.array_equal(read.sentence, encoders.text_encoder(bert).pooled_by("mean").encode(["a ball"])[0].sentence)
