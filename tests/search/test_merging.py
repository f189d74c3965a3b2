from types import SimpleNamespace

from whenabouts.core.moments import Moment
from whenabouts.search.merging import merged


def scores(picture_end, *words):
    found = [Moment("talk", 0, picture_end, 0.8, video_id="talk")]
    found += [Moment("talk", 10, 12, score, video_id="talk", matched="words") for score in words]
    return [each.score for each in merged(found, {"talk": SimpleNamespace(duration=100)})]


def test_likely_words_go_before_a_picture_that_matches_throughout():
    picture, likelier, likely, faint = scores(100, 0.7, 0.5, 0.3)
    assert likelier > likely > picture == 0.8 and faint == 0.3


def test_a_picture_that_says_when_keeps_its_place():
    assert scores(30, 0.7) == [0.8, 0.7]
