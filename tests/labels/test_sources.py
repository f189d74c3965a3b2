import av
import h5py
import numpy as np
import pytest
from tiny_encoders import tiny_siglip

from whenabouts import WhenaboutsError, labels
from whenabouts.core.spans import Span
from whenabouts.data.loading import Source, load
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.library.feature_files import open_features
from whenabouts.video.names import match_names

ROWS = np.arange(40, dtype=np.float32).reshape(10, 4)


def hdf5(path, arrays, **attributes):
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        for key, array in arrays.items():
            file[key] = array
    return path


def asking(*videos, duration=None):
    return [Label(qid, "x", video, (Span(1, 11),), duration) for qid, video in enumerate(videos)]


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8"])
@pytest.mark.parametrize("layout", ["v.0", "v.0.avi", "v.0/c3d_features", "npy", "npz"])
def test_every_layout_gives_the_same_rows(tmp_path, layout, dtype):
    path, rows = tmp_path, ROWS.astype(dtype)
    if layout == "npy":
        np.save(tmp_path / "v.0.npy", np.asfortranarray(rows))
    elif layout == "npz":
        np.savez_compressed(tmp_path / "v.0.npz", features=rows, times=np.arange(10))
    else:
        path = hdf5(tmp_path / "f.h5", {layout: rows})
    features = open_features(path)
    assert (features.recipe.width, features.row_count("v.0")) == (4, 10)
    np.testing.assert_array_equal(features.rows("v.0", 8, 99), ROWS[8:])
    assert features.rows("v.0").dtype.isnative


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}, {"chunks": (2, 4)}])
def test_however_hdf5_stores_the_rows(tmp_path, options):
    with h5py.File(tmp_path / "f.h5", "w", userblock_size=512) as file:
        file.create_dataset("v", data=ROWS, **options)
    np.testing.assert_array_equal(open_features(tmp_path / "f.h5").rows("v", 3, 7), ROWS[3:7])


def test_files_are_joined_along_the_width_and_may_differ_by_a_row(tmp_path):
    first = hdf5(tmp_path / "a.h5", {"v": ROWS, "w": ROWS}, encoder="some/model", seconds_per_row=2)
    joined = open_features([first, hdf5(tmp_path / "b.h5", {"v.mp4": ROWS[:9, :1], "w": ROWS[:5, :1]})])
    assert (joined.recipe.width, joined.recipe.encoder, joined.recipe.seconds_per_row) == (5, None, 2)
    np.testing.assert_array_equal(joined.rows("v"), np.hstack([ROWS, ROWS[:, :1]])[:9])
    with pytest.raises(WhenaboutsError, match="differ by one row only"):
        joined.rows("w")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (ROWS * np.nan, "NaN"),
        (ROWS[:0], "empty"),
        (ROWS[:, :3], "mixed widths"),
        (ROWS.astype(object), "pickled"),
        (ROWS[0], "shape"),
        (np.tile(ROWS, (3, 1)), None),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", ROWS)
    np.save(tmp_path / "bad.npy", array)
    if cause is None:
        (tmp_path / "bad.npy").write_bytes((tmp_path / "bad.npy").read_bytes()[:200])
    with pytest.raises(WhenaboutsError, match=f"'bad' .*{cause or 'cut off'}"):
        open_features(tmp_path).rows("bad")


def test_a_cut_off_download_is_named(tmp_path):
    path = hdf5(tmp_path / "f.h5", {"v": np.ones((500, 8))})
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(WhenaboutsError, match="is cut off"):
        open_features(path)


def test_rows_of_a_file_far_larger_than_memory(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file.create_dataset("v", (10_000_000, 8192), "f4", chunks=(1, 8192))[5_000_000] = 1
    assert open_features(tmp_path / "f.h5").rows("v", 4_999_999, 5_000_001).sum(axis=1).tolist() == [0, 8192]


def test_durations_come_from_the_features_and_names_stay_the_users(tmp_path):
    path = hdf5(tmp_path / "f.h5", {"a": ROWS}, seconds_per_row=1)
    loaded = load(asking("clips/a.MP4", "a"), Source.of(features=path))
    assert [(it.video, it.duration, it.spans) for it in loaded.labels] == [
        ("clips/a.MP4", 10, ((1, 10),)),
        ("a", 10, ((1, 10),)),
    ]
    assert loaded.labels[0].group == loaded.labels[1].group is not None
    np.testing.assert_array_equal(loaded.features.rows("clips/a.MP4"), ROWS)


def test_durations_that_are_unknown_or_do_not_fit_are_refused(tmp_path):
    with pytest.raises(WhenaboutsError, match="60 s, but its 10 rows cover 10 s"):
        load(asking("a", duration=60), Source(features=hdf5(tmp_path / "f.h5", {"a": ROWS}, seconds_per_row=1)))
    with pytest.raises(WhenaboutsError, match="no duration for 'a'"):
        load(asking("a"), Source(features=hdf5(tmp_path / "g.h5", {"a": ROWS})))


def test_missing_videos_are_all_listed_and_can_be_skipped(tmp_path, caplog):
    path = hdf5(tmp_path / "f.h5", {"kitchen": ROWS}, seconds_per_row=1)
    asked = asking("kitchen", "kitchn", "zoo")
    with pytest.raises(
        WhenaboutsError, match=r"2 of the labels' 3 videos: 'kitchn' \(did you mean 'kitchen'\?\), 'zoo'"
    ):
        load(asked, Source(features=path))
    assert [label.qid for label in load(asked, Source(features=path, skip_missing=True)).labels] == [0]
    assert "using 1 of 3 labels" in caplog.text


FILES = ["one/a.mp4", "two/a.mp4", "b.mp4", "b.mkv", "cafe\u0301.MOV", "x_1.0_2.0.mp4", "c.mp4", "one/c.mp4"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("one/a", "one/a.mp4"),
        ("C:\\films\\two\\a.mp4", "two/a.mp4"),
        ("b.mkv", "b.mkv"),
        ("café", "cafe\u0301.MOV"),
        ("x_1.0_2.0", "x_1.0_2.0.mp4"),
        ("c.mp4", "c.mp4"),
        ("three/a.mp4", None),
    ],
)
def test_a_name_is_a_path_a_file_name_or_a_stem(name, file):
    assert match_names([name], FILES, "here").get(name) == file


@pytest.mark.parametrize("names", [["a.mp4"], ["b"], ["c"], ["may/b.mp4", "june/b.mp4"]])
def test_a_name_that_is_ambiguous_is_an_error(names):
    with pytest.raises(WhenaboutsError, match="both"):
        match_names(names, FILES, "here")


def test_a_folder_of_videos(tmp_path):
    file = tmp_path / "videos" / "day 1" / "Clip.MP4"
    file.parent.mkdir(parents=True)
    with av.open(str(file), "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", 5, width=32, height=32)
        for shade in range(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), 10 * shade, np.uint8))))
        container.mux(stream.encode())
    asked = [Label(0, "x", "Clip", (Span(1, 4.5),))]
    loaded = load(asked, Source(videos=tmp_path / "videos", encoder=str(tiny_siglip(tmp_path / "encoder"))))
    assert loaded.labels == [Label(0, "x", "Clip", (Span(1, 4),), 4)]
    assert (loaded.video_files, loaded.features.rows("Clip").shape) == ({"Clip": file}, (4, 32))
    assert labels.read(asked, Reading(durations=tmp_path / "videos")) == loaded.labels


def test_a_path_into_another_folder_is_not_taken_for_one_of_two_namesakes():
    files = ["clip.mp4", "day2/clip.mp4"]
    assert match_names(["day3/clip.mp4"], files, "shoot") == {}
    assert match_names(["/old/shoot/clip.mp4"], files, "shoot") == {"/old/shoot/clip.mp4": "clip.mp4"}
    assert list(match_names(["D:/x/clip.mp4", "D:/x/day2/clip.mp4"], files, "shoot").values()) == files


def test_the_features_duration_beats_a_tables_column(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("video,query,start,end,duration\na,x,3,6,5\n")
    (label,) = load(tmp_path / "a.csv", Source(features=hdf5(tmp_path / "f.h5", {"a": ROWS}, seconds_per_row=1))).labels
    assert (label.spans, label.duration) == (((3, 6),), 10)
    assert "the duration column is not used" in caplog.text
    (label,) = load(tmp_path / "a.csv", Source(features=hdf5(tmp_path / "g.h5", {"a": ROWS}))).labels
    assert (label.spans, label.duration) == (((3, 5),), 5)


def test_the_features_say_where_boris_files_begin_and_how_long_an_instant_is(tmp_path):
    rows = "o,a,eat,STATE,1,2\no,b,call,POINT,25,25\n"
    (tmp_path / "a.csv").write_text("Observation id,Media file,Behavior,Behavior type,Start (s),Stop (s)\n" + rows)
    features = hdf5(tmp_path / "f.h5", {"a": ROWS, "b": ROWS}, seconds_per_row=2)
    assert load(tmp_path / "a.csv", Source(features=features)).labels[1].spans == ((4, 6),)
