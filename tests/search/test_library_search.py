import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import whenabouts
from whenabouts import WhenaboutsError
from whenabouts.data.windows import Window, Windowing
from whenabouts.encoders.bank import SentenceBank
from whenabouts.inference.joining import Located
from whenabouts.inference.model import Model
from whenabouts.inference.search_size import given_the_search, logits_among
from whenabouts.library import sketches
from whenabouts.library.catalogue import Library
from whenabouts.library.recipe import Recipe
from whenabouts.networks.grid import candidates_of
from whenabouts.networks.seam import Scores
from whenabouts.search.searcher import Searcher, default_min_score


def places(moments):
    return sorted((moment.video, moment.start, moment.end) for moment in moments)


def test_every_occurrence_is_found_once_wherever_it_lies(world, tmp_path):
    spans = [(0, 6), (30, 40), (60, 65), (124, 132), (700, 720), (1993, 2000)]
    long = world.rows(2000, [("zebra", *span) for span in spans])
    world.index(tmp_path / "f.h5", {"long": long, "other": world.rows(90, [("comet", 10, 20)], seed=1)})
    videos, *times = zip(*places(whenabouts.find("zebra")), strict=True)
    assert set(videos) == {"long"}
    assert np.transpose(times) == pytest.approx(np.array(spans), abs=1)


def test_a_plain_glimpse_outranks_a_long_faint_likeness(world, tmp_path):
    world.index(tmp_path / "f.h5", {"v": world.rows(120, [("zebra", 10, 40, 0.07), ("zebra", 80, 81)])})
    (moment,) = whenabouts.find("zebra")
    assert 77 <= moment.start <= 80 < moment.end <= 83


def test_scores_compare_across_videos(world, tmp_path):
    strengths = {"faint": 0.25, "plain": 1.0, "middling": 0.5}
    world.index(tmp_path / "f.h5", {name: world.rows(50, [("harp", 10, 20, each)]) for name, each in strengths.items()})
    found = whenabouts.find("harp", top=100, min_score=0)
    assert [moment.video for moment in found if 8 <= moment.start < moment.end <= 22] == ["plain", "middling", "faint"]


def test_no_match_exits_with_one_and_zero_always_lists(world, tmp_path, command):
    world.index(tmp_path / "f.h5", {"v": world.rows(50, [("zebra", 10, 20)])}, seconds_per_row=2.0)
    absent = command("find", "walrus", "--format", "json")
    assert (absent.status, json.loads(absent.out)) == (1, [])
    assert "no confident match" in absent.err
    assert command("find", "walrus", "--min-score", "0").status == 0
    present = command("find", "zebra", "--format", "json")
    assert present.status == 0
    assert [(each["video"], each["start"], each["end"]) for each in json.loads(present.out)] == [("v", 20, 40)]


def test_contenders_are_listed_only_in_a_large_search_where_one_stands_out_but_none_is_sure():
    assert default_min_score(1, best=0.45) == default_min_score(4, best=0.6) == 0.5
    assert default_min_score(500, best=0.3) < 0.05
    assert default_min_score(20, best=0.25) == default_min_score(1e6, best=0.05) == 0.5
    assert default_min_score(1, best=0.51) < 0.49
    assert default_min_score(1e6, best=0.9) == 0.5


def test_more_video_makes_a_look_alike_less_believable_but_not_many_plain_occurrences():
    look_alike = np.array([2.0])
    assert logits_among(look_alike, 2, 3) > 0 > -1.4 > logits_among(look_alike, 2, 3000)
    assert (logits_among(np.array([11.0, 14]), 14, 1000) > 2.2).all()


def test_a_thing_that_is_plain_in_a_quarter_of_many_clips_is_listed_in_each():
    alone = [0.92, 0.95, 0.97] * 4 + [0.33] * 36
    found = [Located(np.array([[0, 1, each, each]]), [Window("v", 0, 20, 1, 1, 20)], *[None] * 4) for each in alone]
    scores = np.array([each.table[0, 2] for each in given_the_search(found)])
    assert (scores >= default_min_score(48, scores.max())).tolist() == [each > 0.5 for each in alone]


def test_a_look_alike_gains_nothing_from_a_sure_moment_far_away_in_its_video():
    windows = [Window("v", first, first + 128, 1, 1, first + 128, True) for first in range(0, 3600, 64)]
    table = np.array([[0, 5, 0.999, 0.999], [50, 55, 0.95, 0.95], [3000, 3005, 0.6, 0.6]])
    sure, beside, far = given_the_search([Located(table, windows, *[None] * 4)], unread=5000)[0].table[:, 2]
    assert beside > 0.9 * sure > 0.6 and far < 0.1


def test_each_moment_of_a_long_video_is_scaled_as_the_strongest_within_a_window_of_it():
    windows = [Window("v", first, first + 128, 1, 1, first + 128, True) for first in range(0, 6400, 64)]
    starts = np.random.default_rng(0).integers(0, 6400, 300)
    seen = np.random.default_rng(1).uniform(0.01, 0.99, 300)
    found = Located(np.column_stack([starts, starts + 4, seen / 2, seen]), windows, *[None] * 4)
    strongest = np.array([seen[abs(starts - start) <= 128].max() for start in starts])
    logits = np.log(strongest / (1 - strongest))
    expected = seen / 2 / strongest / (1 + np.exp(-logits_among(logits, logits, 50)))
    assert given_the_search([found])[0].table[:, 2] == pytest.approx(expected)


@pytest.fixture
def large(world, tmp_path):
    strengths = np.linspace(0.3, 0.7, 14)
    videos = {
        f"v{i:02}": world.rows(601 + i, [("comet", 41 * i, 41 * i + 4 + i % 5, strength)], seed=i)
        for i, strength in enumerate(strengths)
    }
    return world.index(tmp_path / "large.h5", videos)


def shards():
    return sorted(Library().path.glob("sketches/*/*.safetensors"))


def test_the_shortlist_gives_the_exact_answer(large, monkeypatch):
    monkeypatch.setattr(sketches, "_BLOCKS_PER_SHARD", 800)
    quick, exact = (Searcher().search("comet", min_score=0, exact=exact).moments for exact in (False, True))
    assert len(shards()) > 2
    assert len({moment.video for moment in exact}) == 10
    assert places(quick) == places(exact)


def test_a_shortlist_keeps_to_the_chosen_videos(large, monkeypatch):
    monkeypatch.setattr("whenabouts.search.shortlist._FEW_WINDOWS", 0)
    found = Searcher().search("comet", videos={entry.id for entry in large[:-1]}, min_score=0)
    assert shards()
    assert {moment.video for moment in found.moments} <= {entry.name for entry in large[:-1]}


def test_sketches_are_kept_mended_and_brought_up_to_date(world, large, tmp_path, monkeypatch):
    monkeypatch.setattr(sketches, "_BLOCKS_PER_SHARD", 800)
    searcher = Searcher()
    before, files = searcher.search("comet"), shards()
    assert Searcher().search("comet") == before
    assert shards() == files

    (added,) = world.index(tmp_path / "new.h5", {"new": world.rows(300, [("walrus", 200, 210)], seed=99)})
    assert places(searcher.search("walrus").moments) == [("new", 200, 210)]
    assert set(files) < set(shards())

    Library().update(remove=[added])
    assert searcher.search("walrus").moments == []
    assert shards() == files

    files[0].unlink()
    files[0].write_bytes(b"cut off")
    assert Searcher().search("comet") == before


def test_forgotten_videos_leave_no_sketches(large, tmp_path, command):
    Searcher().search("comet")
    files = shards()
    command("library", "prune")
    assert shards() == files != []
    command("library", "forget", tmp_path / "large.h5")
    assert shards() == []


def test_a_sketch_that_windows_will_not_delete_stops_nothing(world, large, tmp_path, command, monkeypatch):
    before, files = Searcher().search("comet").moments, shards()
    unlink = Path.unlink

    def refuse_while_mapped(path, missing_ok=False):
        if path in files:
            raise PermissionError(13, "The process cannot access the file")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", refuse_while_mapped)
    world.index(tmp_path / "new.h5", {"new": world.rows(300, seed=99)})
    assert places(Searcher().search("comet").moments) == places(before)
    assert command("library", "forget", tmp_path / "large.h5").status == 0
    monkeypatch.setattr(Path, "unlink", unlink)
    command("library", "prune")
    assert not set(files) & set(shards())


def test_index_leaves_nothing_for_the_first_search_to_prepare(world, tmp_path, command, monkeypatch):
    monkeypatch.setattr("whenabouts.search.shortlist._FEW_WINDOWS", 10)
    monkeypatch.setattr(world, "encoder", shutil.copy(world.encoder, tmp_path / "new.txt"))
    file = world.write(tmp_path / "f.h5", {"a": np.random.default_rng(0).normal(size=(7000, 96))})
    assert "Calibrating" in command("index", "--features", file).err
    SentenceBank.of.cache_clear()
    monkeypatch.setattr("whenabouts.library.sketches._pooled", None)
    outcome = command("find", "zebra", "--min-score", 0)
    assert (outcome.status, outcome.err) == (0, "")


def test_an_encoder_that_cannot_be_loaded_does_not_undo_an_import(world, tmp_path, command):
    (tmp_path / "empty").mkdir()
    file = world.write(tmp_path / "f.h5", {"a": world.rows(9)}, foreign=True)
    outcome = command("index", "--features", file, "--encoder", tmp_path / "empty")
    assert (outcome.status, "not yet ready to search" in outcome.err) == (0, True)


def test_threads_get_their_own_answers(world, tmp_path):
    words = ["zebra", "comet", "harp"]
    world.index(tmp_path / "f.h5", {word: world.rows(60, [(word, 10, 20)]) for word in words})
    with ThreadPoolExecutor(6) as threads:
        assert [found.moments[0].video for found in threads.map(Searcher().search, 4 * words)] == 4 * words


def test_relevance_covers_the_video_and_peaks_in_the_moment(world, tmp_path):
    (entry,) = world.index(tmp_path / "f.h5", {"v": world.rows(400, [("harp", 300, 310)])})
    curve = Searcher().relevance("harp", entry.id)
    assert len(curve) == 400
    assert 300 <= curve.argmax() < 310


def test_all_recipes_are_searched_and_the_unsearchable_named(world, tmp_path, command):
    world.index(tmp_path / "a.h5", {"quick": world.rows(60, [("zebra", 10, 20)])})
    world.index(tmp_path / "b.h5", {"slow": world.rows(60, [("zebra", 10, 20)])}, seconds_per_row=2.0)
    world.index(tmp_path / "c.h5", {"foreign": world.rows(60)}, foreign=True)
    outcome = command("find", "zebra", "--format", "json")
    assert sorted((each["video"], each["start"]) for each in json.loads(outcome.out)) == [("quick", 10), ("slow", 20)]
    assert "1 video left out" in outcome.err


class FirstChannel(torch.nn.Module):
    """As if trained on foreign features, where things happen when the first channel is high."""

    def forward(self, batch):
        candidates, high = candidates_of(batch), 10 * (batch.rows[batch.video_of_query, :, 0] - 0.5)
        logits = candidates.grid.sums(high * batch.row_mask[batch.video_of_query])
        return Scores(logits, candidates.mask, candidates.spans, relevance=high, presence=high.amax(1))


def test_the_cure_for_features_of_no_named_encoder_works(world, tmp_path, command):
    world.index(tmp_path / "f.h5", {"a": world.rows(60, [("zebra", 10, 20)])}, foreign=True)
    for option in (), ("--encoder", world.encoder):
        assert "index or read them with --encoder" in command("find", "zebra", *option).err
    command("index", "--features", tmp_path / "f.h5", "--encoder", world.encoder)
    outcome = command("find", "zebra")
    assert (outcome.status, outcome.err) == (0, "")


def test_a_model_of_foreign_features_reads_every_window(world, tmp_path):
    rows = world.rows(9000)
    rows[7000:7008, 0] = 9
    world.index(tmp_path / "f.h5", {"v": rows}, foreign=True)
    model = Model(Recipe(96, None, 1.0), str(world.encoder), [FirstChannel()], Windowing(1.0, 128))
    (moment,) = whenabouts.find("zebra", model=model)
    assert (moment.start, moment.end) == pytest.approx((7000, 7008), abs=1)
    assert not shards()
    with pytest.raises(WhenaboutsError, match="need a trained model"):
        whenabouts.find("zebra")
    with pytest.raises(WhenaboutsError, match="trained on rows 64 wide"):
        whenabouts.find("zebra", model=replace(model, recipe=Recipe(64, None, 1.0)))
    with pytest.raises(WhenaboutsError, match="cannot be made from a video"):
        whenabouts.find("zebra", tmp_path, model=model)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["zebra"], "nothing is indexed"),
        ([" "], "blank"),
        (["x" * 10_001], "limit"),
        (["caf\udce9"], "UTF-8"),
        (["zebra", "--top", "0"], "--top"),
        (["zebra", "--min-score", "nan"], "--min-score"),
        (["zebra", "--padding", "-1"], "--padding"),
        (["zebra", "--timeline", "film.mp4"], "cannot draw"),
        (["zebra", "nowhere.mp4"], "no such file"),
        (["zebra", "."], "no videos"),
        (["zebra", "--model", "nowhere"], "nowhere"),
        (["nowhere.png"], "no such file"),
    ],
)
def test_bad_requests_give_one_line(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    outcome = command("find", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
