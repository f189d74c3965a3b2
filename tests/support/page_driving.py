"""Doing on the page what a user does."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

IS_RED = """video => {
    if (video.seeking || video.readyState < 2) return null;
    const canvas = new OffscreenCanvas(4, 4).getContext("2d");
    canvas.drawImage(video, 0, 0, 4, 4);
    const [red, green] = canvas.getImageData(0, 0, 1, 1).data;
    return red - green > 60;
}"""


def view(page):
    return page.locator(".view:visible")


def search(page, query, video=None):
    page.get_by_role("searchbox", name="What happens?").fill(query)
    page.keyboard.press("Enter")
    if video:
        page.locator("#search-work .item", has_text=video.name).first.click()


def x_of(page, seconds, duration):
    ruler = view(page).locator(".ruler").bounding_box()
    return ruler["x"] + ruler["width"] * seconds / duration, ruler["y"] + 5


def drag(page, end, seconds, duration):
    handle = page.get_by_role("slider", name=end)
    grip, now = handle.bounding_box(), float(handle.get_attribute("aria-valuenow"))
    x = grip["x"] + grip["width"] / 2
    handle.hover()
    page.mouse.down()
    page.mouse.move(x + x_of(page, seconds, duration)[0] - x_of(page, now, duration)[0], grip["y"], steps=3)
    page.mouse.up()


def wait_for_picture(page, is_red):
    for _ in range(300):
        if view(page).locator("video").evaluate(IS_RED) is is_red:
            return
        page.wait_for_timeout(100)
    pytest.fail(f"the picture never turned {'red' if is_red else 'grey'}")


def downloaded(page, act):
    with page.expect_download() as download:
        act()
    return download.value


def rows_of(download):
    return [json.loads(line) for line in download.path().read_text().splitlines()]


def tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def reach(page, control):
    """Go to a control by the Tab key alone."""
    expect(control).to_be_enabled()
    for _ in range(60):
        if control.evaluate("control => control === document.activeElement"):
            return
        is_ahead = control.evaluate("control => !!(document.activeElement.compareDocumentPosition(control) & 4)")
        page.keyboard.press("Tab" if is_ahead else "Shift+Tab")
    pytest.fail(f"the keyboard cannot reach {control}")


def serious_violations(page):
    """What axe-core finds, in light and in dark."""
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                found += [
                    (scheme, violation["id"], node["target"], node["failureSummary"]) for node in violation["nodes"]
                ]
    return found
