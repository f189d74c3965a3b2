import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whenabouts.core.spans import clock_text, iou, suppress, times_between

SPANS = st.tuples(st.floats(0, 100), st.floats(0.1, 50)).map(lambda pair: (pair[0], sum(pair)))


def test_iou():
    assert iou(np.array([[0.0, 4], [0, 2], [2, 6], [9, 9]]), np.array([2.0, 6])) == pytest.approx([1 / 3, 0, 1, 0])


@given(st.lists(SPANS, min_size=1, max_size=20))
def test_suppression_keeps_distinct_spans_and_drops_only_overlapped_ones(given_spans):
    spans = np.array(given_spans)
    kept = suppress(spans, -np.arange(len(spans), dtype=float), 99, 0.5, iou)
    for index in range(len(spans)):
        overlapped = any(iou(spans[[index]], spans[[better]]) > 0.5 for better in kept if better < index)
        assert (index in kept) != overlapped


def test_suppression_compares_a_span_only_with_its_neighbours():
    starts, compared = np.arange(0.0, 3000, 3), []

    def counting(first, second):
        compared.append(len(first))
        return iou(first, second)

    assert suppress(np.column_stack([starts, starts + 4]), -starts, 9999, 0, counting) == list(range(0, 1000, 2))
    assert max(compared) == 3


def test_times_between_include_both_ends():
    found = times_between(np.array([7.0, 1, 4, 4]), np.array([1.0, 4.5, 5]), np.array([4.0, 9, 6]))
    assert list(map(set, found)) == [{1, 2, 3}, {0}, set()]


def test_clock_text():
    assert [clock_text(each) for each in (0, 59.96, 3602.5)] == ["0:00.0", "1:00.0", "1:00:02.5"]
    assert clock_text(62.5, 3, with_hours=True) == "00:01:02.500"
