"""The flame graph, on the site and on the page of `pixtrack explain --html`."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from pixtrack.report import explain
from tests.pixtrack.site.browsing import PHONE
from tests.pixtrack.support.explanations import explanation

HOSTILE = '</script><a href="x">f</a><img src=x onerror="window.injected=1">'


def box(page, name):
    return page.get_by_role("group", name="Flame graph").get_by_role("button", name=name, exact=True)


def share(page, name):
    return round(box(page, name).bounding_box()["width"] / page.locator(".flames").bounding_box()["width"], 2)


@pytest.fixture
def why(page, chronicle):
    page.goto(next(chronicle.html.glob("why-*")).as_uri())
    return page


def test_it_is_drawn_offline_and_names_stay_text(page, tmp_path):
    root, grown, same = explanation().calls
    found = explanation(name=HOSTILE, notes=(HOSTILE,), calls=(root, grown, replace(same, function=HOSTILE)))
    (tmp_path / "page.html").write_text(explain.as_html({"Base": HOSTILE}, [found]), encoding="utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    assert (share(page, "parse"), share(page, HOSTILE), page.locator("a, img").count()) == (0.4, 0.6, 0)
    expect(box(page, "parse")).to_have_css("background-color", re.compile(r"srgb 1 0\.54\d* 0\.23"))


def test_it_holds_still(why):
    height = why.locator(".flames").bounding_box()["height"]
    why.evaluate("async () => { for (const _ of Array(20)) await new Promise(requestAnimationFrame); }")
    box(why, "loads").hover()
    assert why.locator(".flames").bounding_box()["height"] == height


def test_a_figure_above_the_whole_change_has_its_reason(why):
    sentence = "takes 90.0 µs more: 130 µs more in its calls to loads, and 40.0 µs less in the rest of it."
    expect(why.locator(".answer")).to_contain_text(sentence)
    box(why, "loads").hover()
    reason = "(+130 µs), more than the whole change of +90.0 µs, because the rest takes 40.0 µs less"
    expect(why.locator("figcaption")).to_contain_text(reason)


def test_on_a_phone_a_box_shows_its_figures_and_there_is_a_way_back(why):
    why.set_viewport_size(PHONE)
    box(why, "parse").click()
    assert (share(why, "parse"), share(why, "loads"), why.locator(".flames > div > :visible").count()) == (1, 0.79, 3)
    expect(why.get_by_text("100 µs → 190 µs (+90.0 µs)")).to_be_in_viewport(ratio=1)
    why.get_by_role("button", name="Show all").click()
    assert share(why, "parse") == 0.49


def test_by_keyboard(why):
    why.get_by_role("link", name="Chart").focus()
    for key in "Tab", "ArrowDown", "ArrowRight", "ArrowLeft", "ArrowDown", "Enter":
        why.keyboard.press(key)
    expect(why.locator("figcaption")).to_contain_text("loads json/__init__.py")
    assert share(why, "loads") == 1
    why.keyboard.press("Escape")
    assert share(why, "loads") == 0.38
