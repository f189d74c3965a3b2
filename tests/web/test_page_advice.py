"""The page gives out what it shows, and its advice can be followed with no terminal."""

import csv
from dataclasses import replace
from datetime import UTC, datetime

from generated_videos import write_video
from made_audits import audit_of
from page_driving import downloaded, drag, press, rows_of, search, tab, view, x_of
from playwright.sync_api import expect

import whenabouts
from whenabouts import Moment
from whenabouts.projects.found import as_stored

LAG = {"shift_by": -2.5, "lag_seconds": 2.5, "lag_share": 1, "bad_share": None}


def spans(page):
    return [label.spans for label in page.project.labels.labels()]


def test_exports_hold_the_spans_as_they_were_corrected(client, footage):
    api = client(library=footage.library)
    project, noon = api.app.state.project, datetime(2026, 1, 1, 12, tzinfo=UTC)
    first = Moment(str(footage.lake), 2, 6, 0.9, video_id=footage.lake_id, recorded=noon, query="a van")
    found = [first, replace(first, start=12, end=16), replace(first, start=22, end=26)]
    job = project.start_detecting(["a van"])
    project.jobs.end(job.id, "done", "", list(map(as_stored, found)))
    project.labels.mark("a van", footage.lake_id, (3, 8))
    project.labels.mark("a van", footage.lake_id, (12, 16), "wrong")
    detected = api.get(f"/api/jobs/{job.id}/export?format=json").json()
    assert [(it["start"], it["end"]) for it in detected] == [(3, 8), (22, 26)]
    moment = first.as_dict() | {"video_id": footage.lake_id, "moved_to": [3, 8]}
    [searched] = api.post("/api/moments/export", json={"query": "a van", "format": "json", "moments": [moment]}).json()
    assert detected[0]["recorded"] == searched["recorded"] == "2026-01-01T12:00:01.000+00:00"


def test_a_refusal_names_the_pages_own_controls(visit, footage, tmp_path):
    page = visit(library=footage.library)
    page.get_by_label("Recorded since").fill("lunch")
    search(page, footage.query)
    expect(view(page)).to_contain_text("“Recorded since” is 'lunch'")
    page.get_by_label("Recorded since").fill("")
    search(page, footage.query)
    press(page, "Export…")
    page.get_by_role("button", name="Edit list").click()
    expect(page.get_by_role("dialog")).to_contain_text("choose “OpenTimelineIO” or “Final Cut Pro”")
    saved = downloaded(page, page.get_by_role("button", name="Spreadsheet").click)
    assert next(csv.DictReader(saved.path().read_text().splitlines()))["start"]
    tab(page, "Labels")
    press(page, "Import…")
    (file := tmp_path / "mine.csv").write_text("video,sentence,start,finished by\ntape,a van,1,2\n")
    page.get_by_label("The label file").set_input_files(file)
    press(page, "Import")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("head it “end”")
    assert "columns=" not in page.get_by_role("dialog").inner_text()
    page.faults.clear()  # the browser logs each refusal


def test_a_span_is_drawn_just_beside_the_last_one(visit, footage):
    page = visit(library=footage.library)
    page.project.labels.mark("a van", footage.tape_id, (70, 72))
    tab(page, "Footage")
    page.get_by_role("link", name="tape.avi").click()
    expect(view(page).locator(".pill")).to_be_visible()
    expect(view(page).get_by_text("Drag along the green lane")).to_be_visible()
    grip = page.get_by_role("slider", name="End").bounding_box()
    page.mouse.move(grip["x"] + grip["width"] + 4, grip["y"] + 9)
    page.mouse.down()
    page.mouse.move(x_of(page, 20, 90)[0], grip["y"] + 9, steps=2)
    page.mouse.up()
    assert float(page.get_by_role("slider", name="Start").get_attribute("aria-valuenow")) > 3


def test_a_label_past_the_end_of_a_trimmed_video_cannot_be_confirmed(visit, footage, tmp_path):
    def index(seconds):
        file = write_video(tmp_path / "gate.mp4", seconds, rate=2)
        return whenabouts.index(file, encoder=footage.encoder, speech=False).entries[0].id

    page = visit()
    page.project.labels.mark("a van", index(12), (9, 11))
    index(6)
    tab(page, "Labels")
    expect(view(page)).to_contain_text("The video now ends before this label starts")
    expect(page.get_by_role("button", name="It is still right")).to_be_disabled()
    drag(page, "Start", 1, 6)
    press(page, "Save changes")
    expect(page.locator("#labels-notice")).to_be_hidden()
    assert spans(page) == [((1, 6),)]


def test_labels_that_share_a_lag_are_moved_once_by_a_button(visit, footage):
    page = visit(library=footage.library)
    for query, span in ("a van", (1, 5)), ("a van", (10, 14)), ("a cat", (20, 24)):
        page.project.labels.mark(query, footage.lake_id, span)
    audit_of(page.project.labels.labels(), {}, **LAG).save(page.project.audits.own)
    tab(page, "Review")
    expect(page.locator("#review-notice")).to_contain_text("they run late, by about 2.5 s")
    expect(page.locator("#suspect-about")).to_have_text("<b>lake.mp4")
    expect(page.locator("#suspect-note")).to_be_hidden()
    press(page, "Move them all 2.5 s earlier")
    expect(page.locator("#review-notice")).to_contain_text("Audit them again")
    expect(page.locator("#shift")).to_be_hidden()
    assert spans(page) == [((0, 2.5), (7.5, 11.5)), ((17.5, 21.5),)]
    page.project.labels.undo()
    assert spans(page) == [((1, 5), (10, 14)), ((20, 24),)]


def test_a_review_says_when_it_cannot_tell_warns_of_lost_spans_and_exports_a_shift(visit, audit, labels):
    page = visit(audit=audit)
    several = replace(labels[0], spans=tuple(label.spans[0] for label in labels[:2]))
    audit_of([several], {0: ("cannot tell", [(12.0, 18.0)])}, too_weak=True, bad_share=None).save(audit)
    expect(page.locator("#review-notice")).to_contain_text("This audit cannot tell")
    expect(page.locator("#suspect-reason")).to_have_text("cannot tell")
    expect(page.locator("#suspect-note")).to_contain_text("2 spans. Drop removes them all, and Accept leaves 1")
    page.mouse.click(*x_of(page, 22, 30))
    press(page, "Remove span")
    expect(view(page).locator(".readout")).to_have_text("0:00.0 – 0:05.0")
    audit_of(labels[3:5], {3: ("starts late", [])}, lag_share=0.3, lag_seconds=2).save(audit)
    expect(page.locator("#review-notice")).to_contain_text("About 30% of the labels run late, by about 2.0 s.")
    audit_of(labels[3:5], {}, **LAG).save(audit)
    press(page, "Export them 2.5 s earlier")
    rows = rows_of(downloaded(page, lambda: press(page, "JSON Lines")))
    assert [row["relevant_windows"] for row in rows] == [[[22.5, 26.5]], [[9.5, 15.5]]]
