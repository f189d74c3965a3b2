import numpy as np
import pytest

import whenabouts
from whenabouts import Label, WhenaboutsError
from whenabouts.core.spans import nesting
from whenabouts.library.recipe import Recipe

WORDS = "zebra", "comet", "harp"


@pytest.fixture
def asked(world, tmp_path):
    """Faint events, so that answers are near to a tie, in videos of many lengths."""
    lengths = 9, 30, 31, 47, 47, 130, 420
    videos = {
        f"v{index}": world.rows(
            rows, [(word, at * rows // 4, at * rows // 4 + 5, 0.1) for at, word in enumerate(WORDS)], index
        )
        for index, rows in enumerate(lengths)
    }
    labels = [
        Label(f"{video} {word}", word, video, (whenabouts.Span(at * len(rows) // 4, at * len(rows) // 4 + 5),))
        for video, rows in videos.items()
        for at, word in enumerate(WORDS)
    ]
    return labels, world.write(tmp_path / "f.h5", videos)


@pytest.mark.parametrize("settings", [None, {}, {"backbone": "ms-2d-tan"}])
def test_find_and_predict_agree_whatever_else_is_in_the_batch(asked, settings):
    labels, features = asked
    model = (
        None
        if settings is None
        else whenabouts.train(labels, features=features, settings=settings | {"epochs": 2}).model
    )
    ids = {entry.name: entry.id for entry in whenabouts.index(features=features).entries}
    searcher = whenabouts.Searcher(model=model)
    for label, together in zip(labels, whenabouts.predict(labels, features=features, model=model), strict=True):
        (alone,) = whenabouts.predict([label], features=features, model=model)
        found = searcher.search(label.query, videos=[ids[label.video]], min_score=0).moments[0]
        assert np.array(alone.moments) == pytest.approx(np.array(together.moments), abs=1e-3)
        assert (found.start, found.end, found.score) == pytest.approx(together.moments[0], abs=1e-3)


def test_predict_gives_each_occurrence_before_any_other_reading_of_the_first(world, tmp_path):
    spans = [(5, 15), (40, 48), (80, 92)]
    features = world.write(tmp_path / "f.h5", {"v": world.rows(100, [("zebra", *span) for span in spans])})
    (prediction,) = whenabouts.predict([Label(0, "zebra", "v")], features=features)
    found = np.array(prediction.moments)
    assert sorted(found[:3, :2].tolist()) == pytest.approx(np.array(spans), abs=1)
    assert nesting(found[3:, None, :2], found[None, :3, :2]).max() > 0.5
    assert (np.diff(found[:, 2]) <= 0).all()


def test_features_that_do_not_fit_their_encoder_are_refused_and_spoil_no_search(world, tmp_path, command, monkeypatch):
    world.index(tmp_path / "good.h5", {"good": world.rows(60, [("zebra", 10, 20)])})
    narrow = world.write(tmp_path / "narrow.h5", {"narrow": world.rows(60)[:, :50]})
    with pytest.raises(WhenaboutsError, match=r"50 wide but .* is 96 wide"):
        whenabouts.index(features=narrow)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Recipe, "check_width", lambda _: None)
        earlier_release.setattr(whenabouts.Searcher, "prepare", lambda *_: None)
        whenabouts.index(features=narrow)
    outcome = command("find", "zebra")
    assert (outcome.status, "good" in outcome.out, "1 video left out" in outcome.err) == (0, True, True)
