import io
import json

import av
import h5py
import numpy as np
import pytest
from generated_videos import picture, write_video
from PIL import Image

import whenabouts
from whenabouts import WhenaboutsError
from whenabouts.search.searcher import Searcher
from whenabouts.search.stills import Picture, alike_runs
from whenabouts.video.subtitle_files import subtitles_in

SRT = """1
00:00:01,000 --> 00:00:02,000
Is that <i>Zoë's</i> harp?

2
00:00:03,000 --> 00:00:04,000
We must talk about the

3
00:00:04,200 --> 00:00:05,500
budget today.
"""


@pytest.fixture
def film(tmp_path, siglip):
    (tmp_path / "films").mkdir()
    path = tmp_path / "films" / "My film.mp4"
    write_video(path, seconds=8, event=(2, 5))
    whenabouts.index(path, encoder=siglip)
    return path


@pytest.fixture
def still(tmp_path):
    Image.fromarray(picture(True)).save(tmp_path / "still.png")
    return tmp_path / "still.png"


def said(moments):
    return [(moment.start, moment.end, moment.words) for moment in moments if moment.matched == "words"]


def test_a_picture_finds_its_frames_in_a_folder_that_is_encoded_on_the_way(film, still, siglip, command):
    write_video(film.with_name("plain.mp4"), event=(0, 0))
    film.with_name("broken.mp4").write_text("not a video")
    outcome = command("find", still, film.parent, "--encoder", siglip, "--format", "json", "--top", 1)
    assert [(each["video"], each["start"], each["end"]) for each in json.loads(outcome.out)] == [(str(film), 2, 5)]
    assert "broken.mp4" in outcome.err


def test_a_named_video_is_searched_as_it_was_indexed(tmp_path, still, siglip):
    video = write_video(tmp_path / "a.mp4", event=(1.5, 3.5))
    for step in (2, 0.5):
        whenabouts.index(video, encoder=siglip, seconds_per_row=step)
    library = Searcher().library
    revision = library.revision()
    for paths in [video], []:
        best = whenabouts.find(still, paths, top=1) if paths else whenabouts.find(still, top=1)
        assert [(moment.start, moment.end) for moment in best] == [(1.5, 3.5)]
    assert library.revision() == revision


def test_a_changed_video_never_answers_with_its_old_rows(film, still):
    searcher = Searcher()
    assert searcher.search(Picture.read(still)).moments[0].start == 2
    write_video(film, seconds=8, event=(6, 8))
    found = searcher.search(Picture.read(still), min_score=0)
    assert (found.moments, found.videos, found.seconds) == ([], 0, 0)
    assert whenabouts.find(still)[0].start == 6


def test_a_missing_video_is_still_found_and_named(film, still, command):
    film.unlink()
    outcome = command("find", still)
    assert (outcome.status, "My film.mp4" in outcome.out, "is missing" in outcome.err) == (0, True, True)


def test_clips_are_padded_and_replace_nothing(film, still, tmp_path):
    taken = tmp_path / "clips" / "My-film_00-00-02.0_00-00-05.0.mp4"
    taken.parent.mkdir()
    taken.write_text("mine")
    whenabouts.find(still, top=1, clips=taken.parent, padding=0.5)
    assert taken.read_text() == "mine"
    with av.open(taken.with_stem(taken.stem + "_2")) as clip:
        assert clip.duration / av.time_base == pytest.approx(4, abs=0.11)


def test_the_timeline_shows_the_matching_frame_and_spares_the_query(film, still, tmp_path):
    whenabouts.find(still, top=1, timeline=tmp_path / "timeline.png")
    red, green, blue = np.asarray(Image.open(tmp_path / "timeline.png").convert("RGB")).T
    assert ((red > 180) & (green < 60) & (blue < 60)).sum() > 2000
    with pytest.raises(WhenaboutsError, match="also an input"):
        whenabouts.find(still, timeline=still)


def test_a_picture_is_shortlisted_in_a_large_library(film, still, siglip, tmp_path):
    searcher = Searcher()
    rows = searcher.library.vectors(searcher.library.entries()[0])
    videos = {f"v{number}": np.repeat(rows[:1], 100, axis=0) for number in range(120)}
    videos["v77"][40:44] = rows[3]
    with h5py.File(tmp_path / "many.h5", "w") as file:
        file.attrs.update(encoder=str(siglip), seconds_per_row=1.0)
        file.update(videos)
    whenabouts.index(features=tmp_path / "many.h5")
    found = searcher.search(Picture.read(still), top=2).moments
    assert {(moment.video, moment.start, moment.end) for moment in found} == {(str(film), 2, 5), ("v77", 40, 44)}
    assert (searcher.library.path / "sketches").is_dir()


def test_the_sentence_and_the_video_swapped_is_told(film, command):
    assert "the sentence comes first" in command("find", film, "a dog").err


def test_subtitles_match_by_phrase_and_by_meaning_and_across_cues(film):
    searcher = Searcher()
    assert said(searcher.search("harp").moments) == []
    film.with_name("My film.en.SRT").write_text(SRT, encoding="utf-8-sig", newline="\r\n")
    assert said(searcher.search("ZOE'S harp").moments) == [(1, 2, "Is that Zoë's harp?")]
    assert said(searcher.search("about the budget").moments) == [(3, 5.5, "We must talk about the budget today.")]
    assert said(searcher.search("budget spending").moments) == [(4.2, 5.5, "budget today.")]
    assert said(searcher.search("har").moments) == said(searcher.search("walrus").moments) == []
    assert said(whenabouts.find("harp", subtitles=False, min_score=0)) == []


def test_index_reads_the_subtitles_ahead_of_the_first_search(tmp_path, siglip, command, monkeypatch):
    write_video(tmp_path / "talk.mp4").with_suffix(".srt").write_text(SRT)
    command("index", tmp_path / "talk.mp4", "--encoder", siglip)
    monkeypatch.setattr("whenabouts.search.words.tracks._arrays", None)
    assert said(whenabouts.find("Zoe's harp"))[0] == (1, 2, "Is that Zoë's harp?")


def test_bad_subtitles_are_named_and_the_search_goes_on(film, command):
    film.with_suffix(".srt").write_bytes(SRT.encode("cp1252"))
    outcome = command("find", "harp", "--min-score", 0)
    assert (outcome.status, "My film.srt is not UTF-8" in outcome.err) == (0, True)


def test_saved_results_do_not_confirm_themselves(film, command):
    film.with_suffix(".vtt").write_text(command("find", "walrus", "--min-score", 0, "--format", "vtt").out)
    assert "walrus" in film.with_suffix(".vtt").read_text()
    assert said(whenabouts.find("walrus", min_score=0)) == []


def test_subtitles_go_to_the_video_with_the_longest_matching_name(tmp_path):
    for name in ("a.mp4", "a.b.MKV", "a.b.srt", "a.pt-BR.forced.srt", "a.mp4.vtt", "a.2.srt", "ab.srt", "._a.srt"):
        (tmp_path / name).touch()
    found = {video: [file.name for file in files] for video, files in subtitles_in(tmp_path).items()}
    assert found == {"a.b.MKV": ["a.b.srt"], "a.mp4": ["a.mp4.vtt", "a.pt-BR.forced.srt"]}


def test_runs_of_alike_rows_leave_out_their_flanks():
    assert alike_runs(np.array([0.6, 0.9, 0.99, 0.97, 0.88, 0.6, 0.6, 0.93, 0.92, 0.6]), 2) == [(2, 4), (7, 9)]


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file


def test_pictures_are_read_as_a_viewer_shows_them():
    turned = Image.Exif()
    turned[0x0112] = 6
    assert Picture.read(saved(Image.new("RGB", (40, 20)), "JPEG", exif=turned)).pixels.shape == (40, 20, 3)
    assert (Picture.read(saved(Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "PNG")).pixels == 255).all()
    assert (Picture.read(saved(Image.new("I;16", (4, 4), 0x8000), "PNG")).pixels == 128).all()
    with pytest.raises(WhenaboutsError, match="save it as JPEG or PNG"):
        Picture.read(io.BytesIO(b"not a picture"))
