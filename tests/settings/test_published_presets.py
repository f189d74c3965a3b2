import math

import pytest
from planted_events import plant

import whenabouts
from whenabouts.settings.presets import flatten, resolve
from whenabouts.settings.published import CTR_AS_PRINTED, HLN_AS_PRINTED

SMALL = {"tan.width": 8, "tan.layers": 1, "ctr.width": 8, "ctr.layers": 1, "ms_tan.width": 8, "ms_tan.kernel": 3}


@pytest.mark.parametrize("data", ["", "-charades", "-activitynet", "-tacos"])
@pytest.mark.parametrize(("paper", "undone"), [("ctr", CTR_AS_PRINTED), ("hln", HLN_AS_PRINTED)])
def test_a_printed_preset_differs_only_in_the_repairs(paper, undone, data):
    repaired, printed = (dict(flatten(resolve(name + data).model_dump())) for name in (paper, f"{paper}-printed"))
    assert {key: value for key, value in printed.items() if value != repaired[key]} == undone | {"negatives": 0}


@pytest.mark.parametrize("preset", ["hln-printed", "ctr-printed", "ms-2d-tan", "ms-2d-tan-activitynet"])
def test_a_shrunken_preset_trains_and_answers_inside_the_video(tmp_path, preset):
    planted = plant(tmp_path, videos=6)
    settings = SMALL | {"text_encoder": str(planted.words), "epochs": 2}
    trained = whenabouts.train(
        planted.labels, features=planted.features, preset=preset, settings=settings, out=tmp_path / "model"
    )
    assert math.isfinite(trained.history[-1].loss)
    found = whenabouts.predict(planted.labels, features=planted.features, model=tmp_path / "model")
    assert all(each.moments and all(0 <= it.start < it.end <= 32 for it in each.moments) for each in found)
