import io
import shutil

import av
import numpy as np
import pytest
from generated_videos import red_quarters, write_video
from made_audits import audit_of
from PIL import Image

import whenabouts
from whenabouts.data import loading
from whenabouts.data.options import Source


@pytest.fixture
def api(client, footage):
    return client(library=footage.library)


def red_seconds(content):
    """When the event starts and stops in a video, and the video's length."""
    with av.open(io.BytesIO(content)) as container:
        red = [frame.time for frame in container.decode(video=0) if red_quarters(frame.to_ndarray(format="rgb24"))]
        return red[0], red[-1], container.duration / av.time_base


def test_search_gives_what_find_gives(api, footage):
    found = api.post("/api/search", json={"query": footage.query}).json()
    expected = [moment.as_dict() for moment in whenabouts.find(footage.query, library=footage.library)]
    assert [{key: moment[key] for key in expected[0]} for moment in found["moments"]] == expected
    spans = {moment["video_id"]: (moment["start"], moment["end"]) for moment in found["moments"]}
    assert spans == {footage.lake_id: pytest.approx((12, 18), abs=2), footage.tape_id: pytest.approx((50, 56), abs=2)}
    assert (found["videos"], found["seconds"]) == (2, 120)


def test_relevance_is_high_during_the_event(api, footage):
    curve = api.get(f"/api/videos/{footage.tape_id}/relevance", params={"query": footage.query}).json()
    assert (curve["seconds_per_row"], len(curve["values"])) == (1, 90)
    assert sorted(np.argsort(curve["values"])[-6:]) == list(range(50, 56))


def test_a_video_is_served_in_ranges(api, footage):
    answer = api.get(f"/api/videos/{footage.lake_id}/file", headers={"Range": "bytes=100-199"})
    assert (answer.status_code, answer.content) == (206, footage.lake.read_bytes()[100:200])


def test_thumbnails_previews_and_clips_show_the_time_asked_for(api, footage, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    tape = f"/api/videos/{footage.tape_id}"
    assert api.get(tape).json() == {"plays_in_browsers": False}
    frames = [np.asarray(Image.open(io.BytesIO(api.get(f"{tape}/thumbnail?at={at}").content))) for at in (49, 51)]
    assert list(map(red_quarters, frames)) == [[], [0]]
    assert red_seconds(api.get(f"{tape}/preview?start=48&end=68").content) == pytest.approx((2, 7.8, 20), abs=0.05)
    clip = api.get(f"/api/videos/{footage.lake_id}/clip?start=11&end=14")
    assert red_seconds(clip.content) == pytest.approx((1, 2.8, 3), abs=0.05)
    assert clip.headers["content-disposition"] == 'attachment; filename="b-lake_00-00-11.0_00-00-14.0.mp4"'
    assert not list(tmp_path.glob("whenabouts-*"))


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("{id}/clip?start=5&end=2", 400, "must run forwards"),
        ("{id}/clip?start=nan&end=2", 422, "query.start"),
        ("{id}/clip?start=40&end=50", 400, "no picture from 0:40.0"),
        ("{id}/preview?start=0&end=61", 400, "over the limit of 60 s"),
        ("{id}/relevance?query=+", 400, "blank"),
        ("unknown/file", 404, "not in the library"),
    ],
)
def test_a_bad_request_gets_one_line(api, footage, path, status, words):
    answer = api.get("/api/videos/" + path.format(id=footage.lake_id))
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


@pytest.mark.parametrize("body", ["{", '{"query": "a", "min_score": NaN}', '{"query": "\\ud800"}', '{"q": "a"}'])
def test_a_bad_body_gets_one_line(api, body):
    answer = api.post("/api/search", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code in (400, 422), type(answer.json()["detail"])) == (True, str)


def test_a_changed_or_missing_video_is_not_shown_under_old_times(client, footage, tmp_path):
    video = write_video(tmp_path / "a.mp4")
    [entry] = whenabouts.index(video, encoder=footage.encoder).entries
    api = client()
    write_video(video, seconds=3)
    assert "has changed" in api.get(f"/api/videos/{entry.id}/file").json()["detail"]
    video.unlink()
    assert "is missing" in api.get(f"/api/videos/{entry.id}/file").json()["detail"]


def test_an_audit_that_names_some_other_file_does_not_give_it_away(client, labels, suspects, tmp_path):
    (tmp_path / "notes.mp4").write_text("private words")
    audit_of(labels, suspects, {"lake": tmp_path / "notes.mp4"}).save(tmp_path / "audit")
    api = client(audit=tmp_path / "audit")
    answer = api.get(f"/api/videos/{api.get('/api/review/labels').json()[0]['video_id']}/file")
    assert (answer.status_code, "private" in answer.text) == (400, False)


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_kept_moments_outlive_the_library_and_export_for_training(client, footage, tmp_path, data_folder, format):
    api = client(library=footage.library)
    for start, end in [(12, 18), (12, 18), (25, 99)]:
        moment = {"query": "=red square", "video_id": footage.lake_id, "start": start, "end": end}
        assert api.post("/api/kept", json=moment).status_code == 201
    assert (data_folder / "kept.sqlite").exists()
    exported = tmp_path / f"kept.{format}"
    exported.write_bytes(client(library=tmp_path / "emptied").get(f"/api/kept/export?format={format}").content)
    source = Source(videos=footage.lake.parent, library=footage.library, encoder=footage.encoder)
    loaded = loading.load(exported, source)
    assert [(label.query, label.spans) for label in loaded.labels] == [("=red square", ((12, 18), (25, 30)))]
    assert list(loaded.video_files.values()) == [footage.lake]


def test_a_kept_moment_follows_its_video_to_a_new_folder(client, footage, tmp_path):
    name = "9.41\u202fAM.mp4"  # as macOS names a screen recording
    [entry] = whenabouts.index(write_video(tmp_path / "old" / name), encoder=footage.encoder).entries
    api = client()
    api.post("/api/kept", json={"query": "red", "video_id": entry.id, "start": 2, "end": 4})
    whenabouts.index(shutil.move(tmp_path / "old", tmp_path / "new"), encoder=footage.encoder)
    assert api.get("/api/kept/export").json()["vid"] == str(tmp_path / "new" / name)


def test_the_api_describes_itself_with_no_page_from_the_internet(client):
    api = client()
    paths = api.get("/openapi.json").json()["paths"]
    assert {"/api/search", "/api/kept", "/api/review/decisions", "/api/videos/{video_id}/clip"} < paths.keys()
    assert [api.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]
