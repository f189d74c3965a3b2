import av
import numpy as np

from whenabouts.demonstration.footage import render


def test_the_picture_jumps_exactly_where_the_labels_begin_and_end(tmp_path):
    labels = render(tmp_path, 1, seed=3)
    assert len({label.query for label in labels}) == 4
    with av.open(str(tmp_path / f"{labels[0].video}.mp4")) as container:
        times, frames = zip(*[(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)], strict=True)
    changed = [(abs(after.astype(int) - before).max(axis=2) > 40).sum() for before, after in zip(frames, frames[1:])]  # noqa: B905, RUF007
    edges = {edge for label in labels for edge in label.spans[0] if 0 < edge < label.duration}
    assert {times[i + 1] for i in np.argsort(changed)[-len(edges) :]} == edges


def test_a_seed_gives_the_same_files_again(tmp_path):
    assert render(tmp_path / "a", 1, 0) == render(tmp_path / "b", 1, 0) != render(tmp_path / "c", 1, 1)
    first, second = (next((tmp_path / name).iterdir()).read_bytes() for name in "ab")
    assert first == second
