from planted_events import plant

from whenabouts.core.spans import Span
from whenabouts.data.folds import assign_folds
from whenabouts.data.loading import load
from whenabouts.data.options import Source
from whenabouts.labels.label import Label
from whenabouts.settings.presets import resolve
from whenabouts.training.fitting import fit


def test_folds_keep_groups_whole_and_fall_back_on_blocks_of_time():
    grouped = [Label(n, "x", f"v{n // 2}", (Span(0, 1),), 9, group=f"g{n // 4}") for n in range(40)]
    folds = [fold for (fold,) in assign_folds(grouped, 4, seed=0)]
    assert set(folds) == {0, 1, 2, 3} and all(len(set(folds[first : first + 4])) == 1 for first in range(0, 40, 4))
    folds = [fold for (fold,) in assign_folds([Label(n, "x", "v", (Span(n, n + 1),), 80) for n in range(80)], 4, 0)]
    assert set(folds) == {0, 1, 2, 3} and all(len(set(folds[first : first + 10])) == 1 for first in range(0, 80, 10))


def test_each_span_of_a_label_is_taught_only_in_the_fold_of_its_block(tmp_path):
    planted = plant(tmp_path, videos=1, seconds=160)
    spans = tuple(Span(start, start + 4.0) for start in range(5, 160, 20))
    loaded = load([Label(0, "door", "v0", spans, 160.0)], Source(features=planted.features))
    dataset = fit(loaded.labels, loaded.features, resolve("default", planted.settings | {"epochs": 1})).method.dataset
    taught = [(span, example.fold) for example in dataset.examples for span in example.spans + example.others]
    assert sorted(span for span, _ in taught) == list(spans)
    assert sorted(fold for _, fold in taught) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert all(len(example.hidden) == 6 for example in dataset.examples)
