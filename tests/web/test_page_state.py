"""The page loses no work and stays current, whatever the user, another tab or the server does meanwhile."""

import re
import shutil
import threading
from dataclasses import replace

from generated_videos import write_video
from made_audits import MARKUP, audit_of
from page_driving import downloaded, drag, press, search, serious_violations, tab, view, wait_for_picture, x_of
from playwright.sync_api import expect

import whenabouts
from whenabouts.core.spans import Span


def marks(page):
    return [(mark.kind, mark.start, mark.end) for mark in page.project.labels.listed()[1]]


def test_a_search_takes_keys_is_kept_once_and_outlasts_back_reload_and_a_restart(visit, footage):
    page = visit(library=footage.library)
    search(page, footage.query)
    items = page.locator("#search-work .item")
    expect(items.first).to_be_focused()
    expect(page.get_by_text("Keys go to the moments")).to_be_visible()
    page.keyboard.press("k")
    expect(page.locator("#label-count")).to_have_text("1")
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
    search(page, "a horse")
    expect(page.get_by_role("button", name="Kept as right")).to_be_hidden()
    page.go_back()
    expect(page.get_by_role("button", name="Kept as right")).to_be_visible()
    page.keyboard.press("k")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("w")
    expect(page.get_by_role("button", name="Marked wrong")).to_be_visible()
    assert [kind for kind, *_ in marks(page)] == ["wrong", "right"]
    exported = downloaded(
        page, lambda: (page.keyboard.press("x"), page.get_by_role("button", name="Spreadsheet").click())
    )
    assert len(exported.path().read_text().splitlines()) == 2

    page.reload()
    expect(items.nth(1)).to_have_attribute("aria-current", "true")
    listed = items.all_inner_texts()
    press(page, "Show more")
    page.wait_for_url("**top=20")
    assert items.all_inner_texts()[: len(listed)] == listed
    expect(items.nth(1)).to_have_attribute("aria-current", "true")

    page.stop()
    expect(page.locator("#lost")).to_contain_text("The server has stopped")
    items.filter(has_text="lake.mp4").first.click()
    page.start()
    expect(page.locator("#lost")).to_be_hidden()
    page.mouse.click(*x_of(page, 13, 30))
    wait_for_picture(page, True)
    expect(page.locator("#toast")).to_be_hidden()


def test_a_double_click_removes_one_label_and_another_tab_sees_it(visit, footage):
    page = visit(library=footage.library)
    for start in (1, 11, 21):
        page.project.labels.mark("red", footage.lake_id, (start, start + 2))
    tab(page, "Labels")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#labels .item")).to_have_count(3)
    page.get_by_role("button", name="Remove").dblclick(delay=150)
    expect(other.locator("#labels .item")).to_have_count(2)
    other.keyboard.press("u")
    expect(other.locator("#toast")).to_contain_text("Undid removing “red” at 0:21.0")
    expect(page.locator("#labels .item")).to_have_count(3)
    page.keyboard.press("y")
    expect(page.locator("#labels .item")).to_have_count(2)
    drag(page, "End", 16, 30)
    press(page, "Save changes")
    expect(page.locator("#labels .item").first).to_contain_text("0:11.0 – 0:16.0")
    page.get_by_role("searchbox").fill("nothing like it")
    expect(view(page)).to_contain_text("No label fits")
    assert marks(page) == [("right", 11, 16), ("right", 1, 3)]


def test_namesakes_are_told_apart_on_a_phone_and_a_clip_shows_its_progress(visit, footage, tmp_path, monkeypatch):
    for day, seconds in ("monday", 8), ("tuesday", 9):
        write_video(tmp_path / "gate" / day / "clip.mp4", seconds, rate=2)
    whenabouts.index(tmp_path / "gate", encoder=footage.encoder)
    seen = threading.Event()

    def slowly(path, start, end, out, on_progress):
        on_progress(0.4)
        seen.wait(30)
        shutil.copy(path, out)

    monkeypatch.setattr(whenabouts.video, "cut_clip", slowly)
    monkeypatch.setattr("whenabouts.search.searcher.default_min_score", lambda *_: 0)
    page = visit()
    page.set_viewport_size({"width": 340, "height": 700})
    tab(page, "Footage")
    page.get_by_role("checkbox", name="Choose tuesday/clip.mp4").check()
    press(page, "Search in 1 video")
    search(page, "a red square")
    expect(page.locator("#found")).to_contain_text("in 1 video (9 s)")
    item = page.locator("#search-work .item").first
    expect(item).to_contain_text("tuesday/clip.mp4")
    whole, score = item.bounding_box(), item.locator(".chip").bounding_box()
    assert score["x"] + score["width"] <= whole["x"] + whole["width"]
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    press(page, "Download clip")
    expect(page.get_by_role("button", name="Cutting… 40%")).to_be_visible()
    assert downloaded(page, seen.set).suggested_filename.endswith(".mp4")


def test_words_are_shown_and_played_aloud_and_doubt_is_said_plainly(visit, footage, monkeypatch):
    said = whenabouts.Moment(str(footage.lake), 1, 3, 0.3, "words", "mind the gap", footage.lake_id, footage.lake)
    seen = replace(said, start=12, end=18, score=0.2, matched="picture", words=None, note="“rises” is not confirmed")
    found = whenabouts.core.moments.Found([said, seen], [], 0.1, 2, 120, ("old.mp4",))
    asked = []
    monkeypatch.setattr(whenabouts.Searcher, "search", lambda _, query, **how: asked.append(how) or found)
    page = visit(library=footage.library)
    page.get_by_label("Recorded since").fill("yesterday")
    search(page, "mind the gap")
    expect(view(page).locator("blockquote")).to_have_text("“mind the gap”")
    expect(view(page).locator("video")).to_have_js_property("muted", False)
    expect(page.locator("#found-caveat")).to_contain_text(
        re.compile("None is sure.*no known time of recording: 1 video")
    )
    page.keyboard.press("ArrowDown")
    expect(view(page).locator(".detail .notice")).to_have_text("“rises” is not confirmed.")
    expect(view(page).locator("video")).to_have_js_property("muted", True)
    assert (asked[-1]["since"], serious_violations(page)) == ("yesterday", [])


def test_a_review_keeps_an_unsaved_adjustment_and_undo_says_what_it_undid(visit, audit):
    page = visit(audit=audit)
    page.get_by_role("button", name="Keep", exact=True).dblclick(delay=150)
    expect(page.locator("#suspect-query")).to_have_text("a light comes on")
    press(page, "Adjust")
    expect(page.get_by_role("slider", name="Start")).to_be_focused()
    expect(page.locator("#adjusting")).to_be_visible()
    for key in ("Shift+ArrowLeft", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#suspects .chip")).to_contain_text(["kept", "not saved"])
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_have_text(f"Undone: “{MARKUP}”, label 1, is no longer kept")
    expect(page.locator("#suspect-query")).to_have_text(MARKUP)
    page.reload()
    page.locator("#suspects .item", has_text="not saved").click()
    expect(view(page).locator(".readout")).to_have_text("0:19.0 – 0:26.0")
    assert serious_violations(page) == []
    press(page, "Save")
    expect(page.locator("#progress")).to_have_text("1 of 4 reviewed")


def test_an_open_review_shows_a_new_audit_and_both_of_two_labels_that_contradict(visit, audit, labels):
    page = visit(audit=audit)
    expect(page.locator("#suspect-query")).to_have_text(MARKUP)
    twins = [replace(labels[4], qid=70), replace(labels[4], qid=71, spans=(Span(1.0, 4.0),))]
    audit_of(twins, {71: ("contradicts another label", [(12.0, 18.0)])}).save(audit)
    expect(page.locator("#suspect-note")).to_contain_text("label 1 (0:12.0 – 0:18.0)")
    expect(page.locator("#suspect-about")).to_contain_text("label 2 · lake")
    expect(view(page).locator(".lanes")).to_contain_text("Other labels")
    page.keyboard.press("x")
    expect(page.locator("#audit-summary")).to_contain_text("found the labelled moment 60% of the time")
    assert not re.search("qid|R1@", page.locator("body").inner_text())
