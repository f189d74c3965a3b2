import re

import pytest
from generated_videos import write_video
from made_audits import MARKUP, audit_of, audit_of_file
from page_driving import downloaded, drag, press, rows_of, search, tab, view, wait_for_picture, x_of
from playwright.sync_api import expect

import whenabouts
from whenabouts.auditing.report import write_report
from whenabouts.library.catalogue import Library
from whenabouts.projects import review


def test_search_seek_drag_download_and_keep(visit, footage):
    page = visit(library=footage.library)
    with page.expect_response(f"**/{footage.lake_id}/file") as video:
        search(page, footage.query, footage.lake)
    assert (video.value.status, video.value.request.header_value("range")[:6]) == (206, "bytes=")
    expect(view(page).locator(".detail .title a")).to_have_text("<b>lake.mp4")
    expect(page.locator("#search-work img").first).to_have_js_property("naturalWidth", 96)
    expect(view(page).locator(".editor path")).to_have_attribute("d", re.compile("^M"))
    for seconds, is_red in [(25, False), (13, True), (2, False)]:
        page.mouse.click(*x_of(page, seconds, 30))
        wait_for_picture(page, is_red)
        assert view(page).locator("video").evaluate("video => video.currentTime") == pytest.approx(seconds, abs=0.1)

    drag(page, "Start", 12, 30)
    drag(page, "End", 21, 30)
    expect(view(page).locator(".readout")).to_have_text("0:12.0 – 0:21.0")
    assert downloaded(page, lambda: page.keyboard.press("c")).suggested_filename == "b-lake_00-00-12.0_00-00-21.0.mp4"
    page.keyboard.press("k")
    expect(page.get_by_role("button", name="Kept as right")).to_be_visible()
    page.keyboard.press("Shift+ArrowLeft")
    press(page, "Update label")
    expect(page.get_by_role("button", name="Kept as right")).to_be_visible()

    tab(page, "Labels")
    expect(page.locator("#labels b")).to_have_text([MARKUP])
    press(page, "Remove")
    expect(view(page)).to_contain_text("Nothing is labelled yet")
    page.locator("#toast").get_by_role("button", name="Undo").click()
    [row] = rows_of(downloaded(page, lambda: press(page, "Export JSON Lines")))
    assert (row["query"], row["vid"], row["relevant_windows"]) == (MARKUP, str(footage.lake), [[12, 20]])
    assert (page.title(), page.locator("img[src=x]").count()) == ("Labels · whenabouts", 0)


def test_a_video_that_browsers_cannot_play_is_converted_a_stretch_at_a_time(visit, footage):
    page = visit(library=footage.library)
    with page.expect_request("**/preview?start=*") as first:
        search(page, footage.query, footage.tape)
    start, end = map(int, re.findall(r"=(\d+)", first.value.url))
    assert 40 < start < 50 < end == start + 20
    page.mouse.click(*x_of(page, 53, 90))
    wait_for_picture(page, True)
    page.mouse.click(*x_of(page, end - 0.5, 90))
    wait_for_picture(page, False)
    with page.expect_request(f"**/preview?start={end}&*"):
        page.keyboard.press("Space")
    expect(view(page).locator(".transport")).to_contain_text(re.compile(rf"1:{end + 1 - 60:02}\.\d / 1:30.0"))


def test_an_empty_library_indexing_and_no_match_each_say_what_to_do(visit, footage, tmp_path, monkeypatch):
    page = visit()
    expect(view(page)).to_contain_text("Start with a folder of videos")
    monkeypatch.setattr(Library, "is_indexing", lambda _: True)
    expect(view(page)).to_contain_text("as soon as it is done")
    tab(page, "Search")
    whenabouts.index(write_video(tmp_path / "grey.mp4", 20, (0, 0), rate=2), encoder=footage.encoder)
    expect(page.locator("#indexing")).to_be_visible()
    monkeypatch.setattr("whenabouts.search.searcher.default_min_score", lambda *_: 1.01)
    search(page, "a horse")
    expect(view(page)).to_contain_text("Try other words")
    page.get_by_role("button", name="Show the nearest anyway").click()
    expect(view(page).locator(".detail .chip")).to_contain_text("% chance")
    page.get_by_role("searchbox").press("ArrowDown")
    expect(page.locator("#search-work .item").first).to_be_focused()
    tab(page, "Review")
    expect(view(page)).to_contain_text("No audit has been run")


def test_review_by_keyboard_across_a_restart(visit, footage, labels, suspects, tmp_path):
    suspects[0] = ("wrong place", [(12.0, 12.6)])
    audit_of(labels, suspects, {"lake": footage.lake}).save(tmp_path / "audit")
    page = visit(audit=tmp_path / "audit")
    expect(page.locator("#suspect-query")).to_have_text(MARKUP)
    wait_for_picture(page, False)
    page.keyboard.press("s")
    expect(view(page).locator(".transport")).to_contain_text("0:12.6 / 0:30.0")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    wait_for_picture(page, True)
    page.keyboard.press("l")
    wait_for_picture(page, False)
    page.keyboard.type("akk")
    expect(page.locator("#progress")).to_have_text("3 of 4 reviewed")

    page = visit(audit=tmp_path / "audit")
    expect(page.locator("#suspect-query")).to_have_text("it turns red")
    page.keyboard.press("u")
    expect(page.locator("#suspect-query")).to_have_text("a horse")
    page.keyboard.press("d")
    expect(page.locator("#suspect-query")).to_have_text("it turns red")
    for key in ["s", "e", "ArrowLeft", "Tab", "Shift+ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#suspects .chip")).to_have_text(["accepted", "kept", "dropped", "adjusted"])
    page.keyboard.press("x")
    expect(page.get_by_role("dialog")).to_be_visible()
    rows = rows_of(downloaded(page, lambda: page.keyboard.press("Enter")))
    windows = {row["qid"]: row.get("relevant_windows") for row in rows}
    assert windows == {0: [[12, 12.6]], 1: [[20, 26]], 3: [[11.9, 19]], 4: [[12, 18]], "later": None}
    assert page.locator("img[src=x]").count() == 0


def test_the_review_names_the_users_row_and_exports_their_file(visit, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:02,000\na dog\n"
    (tmp_path / "park.srt").write_text(cues)
    audit_of_file(tmp_path / "park.srt", {0: ("wrong place", [(7.0, 9.0)])}).save(tmp_path / "audit")
    page = visit(audit=tmp_path / "audit")
    expect(page.locator("#suspect-about")).to_have_text("line 2 · park")
    page.keyboard.type("ax")
    expect(page.get_by_role("button", name="Export your own file")).to_be_focused()
    exported = downloaded(page, lambda: page.keyboard.press("Enter"))
    assert exported.path().read_text() == cues.replace(":01,", ":07,").replace(":02,", ":09,")


def test_timelines_work_with_no_video_behind_a_token_on_a_phone(visit, audit):
    page = visit(audit=audit, token="a-long-enough-secret")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(view(page)).to_contain_text("features alone")
    page.mouse.click(*x_of(page, 10, 30))
    page.keyboard.press("i")  # past the end of the label, which is 0 to 5, so it moves whole
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#progress")).to_have_text("1 of 4 reviewed")
    [decision] = review.Review(audit).decisions().values()
    assert decision.spans[0] == pytest.approx((10, 15), abs=0.15)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_decision_that_is_not_saved_says_so_and_does_not_move_on(visit, audit):
    page = visit(audit=audit)
    expect(page.locator("#suspect-query")).to_have_text(MARKUP)
    (audit / review.DECISIONS).mkdir()
    page.keyboard.press("k")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    expect(page.locator("#suspect-query")).to_have_text(MARKUP)
    assert "Not saved" in page.faults.pop()


def test_the_report_needs_no_other_file_and_follows_the_theme(browser, footage, labels, suspects, tmp_path):
    write_report(audit_of(labels, suspects, {"lake": footage.lake}), tmp_path / "report.html")
    with browser.new_page(viewport={"width": 360, "height": 700}, offline=True) as page:
        page.set_content((tmp_path / "report.html").read_text())
        expect(page.locator("h3").first).to_have_text(MARKUP)
        assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)") == [96] * 7
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for scheme, colour in [("light", "rgb(246, 246, 244)"), ("dark", "rgb(17, 19, 23)")]:
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("body")).to_have_css("background-color", colour)
