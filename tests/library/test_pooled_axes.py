import h5py
import numpy as np
import pytest

from whenabouts import WhenaboutsError
from whenabouts.library.feature_files import open_features

ROWS = np.arange(40, dtype=np.float32).reshape(5, 8)


def stored_each_way(folder, array):
    for name in "npy", "npz":
        (folder / name).mkdir()
    np.save(folder / "npy" / "v.npy", array)
    np.savez(folder / "npz" / "v.npz", features=array)
    for name, key in ("flat.h5", "v"), ("nested.h5", "v/i3d"):
        with h5py.File(folder / name, "w") as file:
            file[key] = array
    return sorted(folder.iterdir())


@pytest.mark.parametrize("shape", [(5, 1, 1, 8), (5, 1, 8), (5, 8, 1, 1, 1)])
def test_axes_that_an_extractor_pooled_are_dropped(tmp_path, shape):
    for features in map(open_features, stored_each_way(tmp_path, ROWS.reshape(shape))):
        assert (features.recipe.width, features.row_count("v")) == (8, 5)
        assert features.rows("v", 1, 3).tolist() == ROWS[1:3].tolist()


def test_axes_that_hold_something_are_refused(tmp_path):
    for path in stored_each_way(tmp_path, ROWS.reshape(5, 2, 4)):
        with pytest.raises(WhenaboutsError, match=r"\(rows, width\)"):
            open_features(path)
