import numpy as np
import pytest

from whenabouts.library.centring import Centring


@pytest.mark.parametrize("phase", [0, 0.25, 0.5, 0.9])
def test_a_slow_change_is_seen_as_in_the_middle_of_each_row(phase):
    centring, times = Centring(0, 1.0), np.arange(6) + phase
    rows = [row for time in times for row in centring.add(np.array([np.cos(time / 10), np.sin(time / 10)]), time)]
    seen = [10 * np.arctan2(y, x) for x, y in rows + centring.rest()]
    assert len(seen) == 6
    assert seen[1:-1] == pytest.approx([1.5, 2.5, 3.5, 4.5], abs=0.01)
