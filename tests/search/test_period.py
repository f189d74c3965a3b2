import csv
import io
import json
import sqlite3
from datetime import UTC, date, datetime

import pytest
from fastapi.testclient import TestClient
from generated_videos import write_video

import whenabouts
from whenabouts import Library, Searcher, WhenaboutsError
from whenabouts.search.period import period
from whenabouts.web.app import create_app

pytestmark = pytest.mark.usefixtures("in_berlin")
NOW = datetime(2027, 1, 6, 12, 30)  # a Wednesday


def ends(since, until, now=NOW):
    return tuple(f"{datetime.fromtimestamp(end):%m-%d %H:%M}" for end in period(since, until, now) if abs(end) < 1e12)


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("2027-01-03 21:00", "01-03 21:00", None),
        ("2027-01-03T20:00:00Z", "01-03 21:00", None),
        ("3 Jan 2027 15:00 EST", "01-03 21:00", None),
        ("2027/01/03 9pm", "01-03 21:00", None),
        ("2027-01-03", "01-03 00:00", "01-04 00:00"),
        ("3 Jan", "01-03 00:00", "01-04 00:00"),
        ("Sunday 3 January", "01-03 00:00", "01-04 00:00"),
        ("25/12/2026", "12-25 00:00", "12-26 00:00"),
        ("today", "01-06 00:00", "01-07 00:00"),
        ("yesterday", "01-05 00:00", "01-06 00:00"),
        ("yesterday 18:00", "01-05 18:00", None),
        ("last tuesday", "01-05 00:00", "01-06 00:00"),
        ("last wednesday", "12-30 00:00", "12-31 00:00"),
        ("last Tuesday night", "01-05 18:00", "01-06 06:00"),
        ("last night", "01-05 18:00", "01-06 06:00"),
        ("this morning", "01-06 05:00", "01-06 12:00"),
        ("3 days ago", "01-03 12:30", None),
        ("2 days ago 18:00", "01-04 18:00", None),
        ("2 hours ago", "01-06 10:30", None),
        ("last week", "12-30 12:30", None),
        ("december", "12-01 00:00", "01-01 00:00"),
        ("9:00", "01-06 09:00", None),
        (date(2027, 1, 3), "01-03 00:00", "01-04 00:00"),
        (datetime(2027, 1, 3, 20, tzinfo=UTC), "01-03 21:00", None),
    ],
)
def test_what_people_type(typed, first, last):
    assert (*ends(typed, None), *ends(None, typed)) == (first, last or first)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/01/2027", "03 January 2027 or 01 March 2027"),
        ("yesterday at 6", "before or after noon"),
        ("wednesday", "today or a week ago"),
        ("2027-13-01", "no date"),
        ("5", "no date"),
        ("", "no date"),
        ("whenever", "no date"),
        ("0001-01-01", "too far"),
    ],
)
def test_what_is_unclear_is_refused(typed, cause):
    with pytest.raises(WhenaboutsError, match=f"`since` is .*{cause}"):
        period(typed, None, NOW)


def test_a_bare_hour_follows_the_start_and_a_period_cannot_run_backwards():
    assert ends("2027-01-03 22:00", "6am") == ("01-03 22:00", "01-04 06:00")
    assert ends("4 hours ago", None, datetime(2026, 3, 29, 5)) == ("03-29 00:00",)
    with pytest.raises(WhenaboutsError, match="must come before"):
        period("today", "3 days ago", NOW)


def test_better_moments_at_other_times_crowd_out_neither_the_shortlist_nor_the_top(world, tmp_path):
    strong = [("zebra", first, first + 5) for first in range(10, 90_000, 40) if not 45_000 <= first < 45_060]
    rows = world.rows(90_000, [*strong, ("zebra", 45_020, 45_026, 0.6)])
    world.index(tmp_path / "f.h5", {"gate_20250103_000000": rows, "undated": world.rows(50, [("zebra", 5, 9)])})
    found = Searcher().search("zebra", top=1, min_score=0, since="2025-01-03 12:30", until="12:31")
    (moment,) = found.moments
    assert (moment.start, moment.recorded_from) == (pytest.approx(45_020, abs=1), "name")
    assert moment.recorded.timestamp() == datetime(2025, 1, 3).timestamp() + moment.start
    assert (found.videos, found.seconds, found.undated) == (1, 60, ("undated",))


@pytest.fixture
def footage(tmp_path, siglip):
    def stamp(container, stream):
        container.metadata["creation_time"] = "2025-01-03T20:00:00Z"

    write_video(tmp_path / "cameras/stamped.mp4", prepare=stamp)
    write_video(tmp_path / "cameras/VID_20250104_080000.mp4", event=(1, 2))
    write_video(tmp_path / "cameras/plain.mp4", event=(3, 4))
    whenabouts.index(tmp_path / "cameras", encoder=siglip)
    return tmp_path / "cameras"


def test_the_command_narrows_says_the_time_and_names_what_it_left_out(footage, command):
    asked = "find", "a red square", "--min-score", 0
    done = command(*asked, "--until", "2025-01-03", "--format", "json")
    assert {(it["video"], it["recorded"][:18], it["recorded_from"]) for it in json.loads(done.out)} == {
        (str(footage / "stamped.mp4"), "2025-01-03T21:00:0", "metadata")
    }
    assert "1 video left out" in done.err
    assert "plain.mp4" in done.err
    assert "Sat 2025-01-04 08:00:0" in command(*asked).out
    rows = csv.DictReader(io.StringIO(command(*asked, "--format", "csv").out))
    assert {row["recorded_from"] for row in rows} == {"metadata", "name", ""}
    nothing = command(*asked, "--since", "2025-02-01")
    assert (nothing.status, "nothing was recorded from Sat 2025-02-01" in nothing.err) == (1, True)
    assert command(*asked, footage / "plain.mp4", "--since", "2025-02-01").status == 2


def test_a_library_without_times_gains_them_with_no_encoding_and_keeps_them_when_unplugged(footage):
    entries = Library().entries()
    with sqlite3.connect(Library().path / "library.sqlite") as database:
        database.execute("DROP TABLE tags")
    for _ in range(2):
        found = Searcher().search("a red square", min_score=0, until="2025-01-03")
        assert {moment.path.name for moment in found.moments} == {"stamped.mp4"}
        footage = footage.rename(footage.with_name("away"))
    assert Library().entries() == entries


def test_the_api_narrows_too(footage, tmp_path):
    app = create_app(token="a-token-for-this-test", kept=tmp_path / "kept.sqlite")
    client = TestClient(app, "http://127.0.0.1", headers={"Authorization": "Bearer a-token-for-this-test"})
    found = client.post("/api/search", json={"query": "a red square", "min_score": 0, "since": "2025-01-04"}).json()
    assert {moment["recorded"][:16] for moment in found["moments"]} == {"2025-01-04T08:00"}
    assert found["undated"] == [str(footage / "plain.mp4")]
    assert client.post("/api/search", json={"query": "a red square", "since": "3/1/2025"}).status_code == 400
