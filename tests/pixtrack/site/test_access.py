"""The pages on a phone, by touch, by keyboard, and to axe-core."""

import re

import pytest
from playwright.sync_api import expect

from tests.pixtrack.site.browsing import PHONE, chip, drawn, npm_file, traces
from tests.pixtrack.support.chronicle import CHECK, COMMITS, RESIZE, SLOWER
from tests.pixtrack.support.sample import ODD

# Anything that reaches past the screen, and any cell with text that a narrow screen has hidden.
CUT_OFF = """() => [...document.querySelectorAll("body *:not(svg *), .plot")].filter((each) =>
    each.checkVisibility()
      ? each.getBoundingClientRect().right > innerWidth + 0.5 && !each.closest("pre, .plot > *, .flames > div > *")
      : each.matches("tbody td") && each.textContent.trim() && each.closest("table").checkVisibility()
).map((each) => each.outerHTML.slice(0, 100))"""
VIOLATIONS = """async (options) => {
    const {violations} = await axe.run({exclude: [".plot > *"]}, {preload: false, ...options});
    return violations.map(({id, nodes}) => [id, nodes[0].html, nodes[0].failureSummary]);
}"""


@pytest.fixture
def address(request, story, site, released, chronicle):
    pair = f"base={chronicle.main[SLOWER - 1]}&head={chronicle.main[SLOWER]}"
    why = next(chronicle.html.glob("why-*")).name
    return request.param.format(story=story, site=site, released=released, pair=pair, why=why)


@pytest.mark.parametrize(
    ("address", "ready"),
    [
        ("{story}/index.html", ".card"),
        ("{site}/index.html", ".card"),
        ("{released}/index.html", ".card"),
        (f"{{story}}/benchmark.html#{CHECK}", ".plot svg"),
        (f"{{site}}/benchmark.html#{ODD}", ".plot svg"),
        ("{story}/compare.html#?{pair}", "#ratios td"),
        ("{story}/{why}", ".flames"),
        ("{story}/leaderboard.html", ".bars"),
        ("{story}/studies.html", ".bars"),
    ],
    indirect=["address"],
    ids=["overview", "failures", "releases", "chart", "odd names", "compare", "explanation", "leaderboard", "studies"],
)
def test_a_page_passes_axe_and_loses_nothing_on_a_narrow_screen(page, address, ready):
    page.goto(address)
    page.locator(ready).first.wait_for()
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.add_script_tag(path=npm_file("axe-core/axe.min.js"))
    assert page.evaluate(VIOLATIONS, {}) == []
    for width in 901, 700, PHONE["width"]:
        page.set_viewport_size(PHONE | {"width": width})
        assert (page.evaluate(CUT_OFF), page.evaluate("document.documentElement.scrollWidth")) == ([], width)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(VIOLATIONS, {"runOnly": ["color-contrast", "scrollable-region-focusable"]}) == []


def shown(page):
    return len(traces(page)[0]["x"])


def test_zooming_by_key_and_the_links_of_steps(page, story):
    page.set_viewport_size({"width": 1280, "height": 500})
    page.goto(f"{story}/benchmark.html#{RESIZE}")
    drawn(page)
    page.locator("#steps").get_by_role("link", name=f"Change number {SLOWER}").first.press("Enter")
    expect(page.locator("#chosen h3")).to_have_text(f"Change number {SLOWER}")
    drawn(page)
    expect(page.locator(".plot")).to_be_focused()
    expect(page.locator(".plot")).to_be_in_viewport(ratio=1)
    for key, count in ("+", 45), ("+", 23), ("-", 46), ("End", 46), ("ArrowRight", 46):
        page.keyboard.press(key)
        assert shown(page) == count
    expect(page.locator("#chosen h3")).to_have_text("Change number 84")  # one past the range, which has followed
    page.keyboard.press("0")
    assert shown(page) == COMMITS


@pytest.fixture
def screen(page):
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    yield screen
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": False})


def test_zooming_by_touch(page, screen, story):
    def touch(*frames):
        for kind, xs in [("touchStart", frames[0]), *(("touchMove", each) for each in frames[1:]), ("touchEnd", [])]:
            points = [{"x": x, "y": y, "id": finger} for finger, x in enumerate(xs)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    page.set_viewport_size(PHONE)
    page.goto(f"{story}/benchmark.html#{RESIZE}")
    drawn(page)
    y = page.locator(".plot").bounding_box()["y"] + 100
    touch([180, 220], [170, 230], [160, 240])
    assert shown(page) == COMMITS / 2
    touch([150], [200], [250])
    assert 15 < (dragged := shown(page)) < 25
    touch([200])
    expect(page.locator("#chosen h3")).not_to_have_text(f"Change number {COMMITS - 1}")
    tooltip = page.locator(".tooltip")
    expect(tooltip).to_be_in_viewport(ratio=1)
    expect(tooltip).to_contain_text(re.compile(rf"{page.locator('#chosen h3').inner_text()}.* µs"))
    chip(page, "Zoom", "Zoom out").click()
    assert shown(page) == 2 * dragged
