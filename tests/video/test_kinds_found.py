"""Every kind of video gives its event through `find`, and in the clip that `find` cuts."""

import numpy as np
import pytest
from generated_videos import picture, red_quarters
from PIL import Image
from tiny_encoders import tiny_siglip

import whenabouts
from whenabouts.video.reader import read_video
from whenabouts.video.sampling import sample_frames


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_siglip(tmp_path_factory.mktemp("encoder"))


def test_a_picture_of_the_event_finds_it(kind, encoder, tmp_path):
    Image.fromarray(picture(True)).save(tmp_path / "event.png")
    (moment,) = whenabouts.find(tmp_path / "event.png", kind, encoder=encoder, top=1, min_score=0, clips=tmp_path / "c")
    assert (moment.start, moment.end) == pytest.approx((2, 4), abs=1)
    (clip,) = (tmp_path / "c").iterdir()
    with read_video(clip) as reader:
        rows = [red_quarters(pixels) for pixels in sample_frames(reader, 1.0, np.copy)]
    assert rows.count([0]) == 2
