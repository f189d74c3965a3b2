"""From an empty project to a trained model, its detections and an export, with no terminal."""

import csv
import re

import pytest
from generated_videos import write_video
from page_driving import downloaded, reach, search, serious_violations, view, wait_for_picture, x_of
from playwright.sync_api import expect

from whenabouts.projects import worker
from whenabouts.projects.jobs import Jobs
from whenabouts.projects.project import Project

QUERY = "the signal shows"
EVENTS = [(2, 6), (12, 16), (7, 11), (4, 8), (14, 18), (9, 13), (10, 14)]
IMPORTED = 5  # the next is marked on the page, and the last is left to be found


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    for number, event in enumerate(EVENTS):
        write_video(folder / "gate" / f"{number}.mp4", 20, event, rate=2)
    rows = [f"{number}.mp4,{QUERY},{start},{end}\n" for number, (start, end) in enumerate(EVENTS[:IMPORTED])]
    (folder / "labels.csv").write_text("video,sentence,start,end\n" + "".join(rows))
    return folder


class Mouse:
    def __init__(self, page):
        self.page = page

    def use(self, control):
        control.click()

    def mark_the_event(self):
        lane = view(self.page).locator(".editor").bounding_box()
        for seconds, act in zip(EVENTS[IMPORTED], (self.page.mouse.down, self.page.mouse.up), strict=True):
            self.page.mouse.move(x_of(self.page, seconds, 20)[0], lane["y"] + 9, steps=3)
            act()
        view(self.page).locator(".pill", has_text=QUERY).click()
        self.page.get_by_role("button", name="Add label").click()


class Keyboard(Mouse):
    def use(self, control):
        reach(self.page, control)
        self.page.keyboard.press("Space" if control.get_attribute("type") == "checkbox" else "Enter")

    def mark_the_event(self):
        for key in ["4", "Shift+ArrowRight", "i", "6", "Escape", "Shift+ArrowRight", "o", "t"]:
            self.page.keyboard.press(key)
        self.page.keyboard.type(f"{QUERY}\n")


def saved_text(page, act, downloads):
    """Firefox tells its driver nothing of a download, so its folder is watched."""
    if page.context.browser.browser_type.name != "firefox":
        return downloaded(page, act).path().read_text()
    act()
    for _ in range(300):
        if text := "".join(file.read_text() for file in downloads.glob("firefox/*.csv")):
            return text
        page.wait_for_timeout(100)
    pytest.fail("nothing was downloaded")


@pytest.mark.parametrize(
    ("browser", "hands"), [("chromium", Keyboard), ("chromium", Mouse), ("firefox", Mouse)], indirect=["browser"]
)
def test_the_whole_loop(visit, browser, hands, camera, footage, downloads, tmp_path, monkeypatch):
    # A process for each job would take most of the time. The tests of jobs start real ones.
    monkeypatch.setattr(Jobs, "_run", lambda _, id, arguments, stop: worker.run(Project(**arguments), id))
    page = visit(project=tmp_path / "project", footage=camera, encoder=footage.encoder)
    use, violations = hands(page).use, []

    def press(name):
        use(page.get_by_role("button", name=name).locator("visible=true").first)

    def go_to(name):
        use(page.get_by_role("navigation").get_by_role("link", name=name))

    def look():
        violations.extend(serious_violations(page) if hands is Keyboard else [])

    press("Add a folder")
    for folder in camera, camera / "gate":
        press(folder.name)
        expect(page.get_by_label("The folder's path")).to_have_value(str(folder))
    look()
    press("Add this folder")
    expect(page.locator("#index-jobs")).to_contain_text("7 videos can be searched")
    expect(page.locator("#videos img").first).to_have_js_property("naturalWidth", 96)
    look()

    go_to("Labels")
    press("Import…")
    page.get_by_label("The label file").set_input_files(camera / "labels.csv")
    use(page.get_by_role("button", name="Import", exact=True))
    expect(page.locator("#import-outcome")).to_have_text("Added 5 labels.")
    use(page.get_by_role("dialog").get_by_role("button", name="Close"))
    look()

    go_to("Footage")
    use(page.get_by_role("link", name=f"{IMPORTED}.mp4"))
    expect(view(page).locator(".pill")).to_be_visible()
    hands(page).mark_the_event()
    expect(page.locator("#video-labels")).to_contain_text("0:09.0 – 0:13.0")
    look()

    go_to("Teach")
    use(page.get_by_role("checkbox", name="I marked every time"))
    press("Train a model")
    expect(page.get_by_role("row", name=re.compile(rf"{QUERY} \d+ events? 100% 100%"))).to_be_visible()
    look()
    press("Choose questions")
    press("Answer the questions")
    expect(view(page).locator(".detail .title a")).to_have_text("6.mp4")
    use(page.get_by_role("button", name="Right", exact=True))
    expect(page.locator("#found-title")).to_contain_text("1 of")
    go_to("Teach")
    press("Detect everywhere")
    expect(page.locator("#detect-jobs")).to_have_text("Model 1 found 7 moments in 7 videos.")
    press("See the detections")
    expect(page.locator("#found-title")).to_have_text("7 detections")
    look()
    press("Export…")
    rows = csv.DictReader(saved_text(page, lambda: press("Spreadsheet"), downloads).splitlines())
    found = [(float(row["start"]), float(row["end"])) for row in rows]
    assert found == [pytest.approx(event, abs=1.1) for event in EVENTS]

    go_to("Teach")
    press("Use no training")
    expect(page.locator("#models li", has_text="answers now")).to_contain_text("No training")
    assert violations == []


@pytest.mark.parametrize("browser", ["firefox"], indirect=True)
def test_firefox_plays_and_seeks_a_video_as_it_is_and_converted(visit, footage):
    page = visit(library=footage.library)
    for video, duration, event in (footage.lake, 30, 13), (footage.tape, 90, 53):
        search(page, footage.query, video)
        for seconds, is_red in (event + 8, False), (event, True):
            page.mouse.click(*x_of(page, seconds, duration))
            wait_for_picture(page, is_red)
