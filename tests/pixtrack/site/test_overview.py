"""How the project is doing overall, and what kinds of change the overview tells apart."""

import math
import re

import pytest
from playwright.sync_api import expect

from pixtrack.model.context import Context
from pixtrack.storage.ledger import Ledger, Session
from tests.pixtrack.site.browsing import PHONE, chip, traces
from tests.pixtrack.support.releases import COMMITS, COUNT, FALL, FASTER, GRID, LATE, PARSE, RATE, SLOWER, SMALL
from tests.pixtrack.support.sample import CORE


def test_the_suites_line_moves_with_the_code_alone(page, released):
    """Not when a case arrives or fails, nor with NumPy's upgrade."""
    page.goto(f"{released}/index.html")
    levels = page.locator(".trend-chart:visible").get_attribute("data-levels").split()
    factors = {SLOWER: 1.2, FASTER: 0.75, SMALL: 1.046 ** (1 / 18)}
    expected = [math.prod(factor for at, factor in factors.items() if at <= n) for n in range(COMMITS) if n != 37]
    assert list(map(float, levels)) == pytest.approx(expected, rel=1e-4)
    for text in "18 timed cases over 47 commits", "1 case joined after", "The 1 without a value", "1 change of machine":
        expect(page.locator(".coverage:visible")).to_contain_text(text)


def test_it_says_how_now_compares_and_which_release_was_slowest(page, released, releases):
    page.goto(f"{released}/index.html")
    trend = page.locator(".trend:visible")
    expect(trend.locator(".verdict-line")).to_have_text(
        "The suite is now level with v10.1.0 (+0.3%), and faster than the start, v8.0.0 (-9.8%). "
        "The slowest release was v9.0.0."
    )
    expect(trend.locator(".release:visible")).to_have_text(["v8.0.0", "v9.0.0", "v10.0.0", "v10.1.0"])
    expect(trend.locator(".movers").first).to_have_text(f"▲ +4.6% {PARSE}")
    expect(trend.locator(".movers").last).to_contain_text(f"▼ -25.0% {LATE}")
    rows = trend.locator("tbody tr")
    expect(rows).to_contain_text(
        ["Unreleased", f"as measured at {releases.main[36][:8]}", "-25.0% -10.0%", "slowest +20.0%", "the start"]
    )
    trend.locator(".trend-chart").hover(
        position={"x": trend.locator(".trend-chart").bounding_box()["width"] * 20 / 46, "y": 50}
    )
    expect(trend.locator(".tooltip")).to_contain_text(
        re.compile("Cache the layout.*-10.0% since the start, -25.0% here")
    )
    rows.nth(2).get_by_role("link", name="Compare").click()
    expect(page.locator("#summary")).to_contain_text("-25.0% as the geometric mean of the 17 cases with a time on both")


def test_each_machine_and_branch_has_its_line_which_a_link_restores(page, released):
    page.goto(f"{released}/index.html")
    names = ["box-paired, main", "laptop, main", "box-paired, stable", "laptop, stable"]
    expect(page.locator("#trends .chip")).to_have_text(names)
    chip(page, "Measured in", names[2]).click()
    page.reload()
    expect(page.locator(".verdict-line:visible")).to_contain_text("slower than the start, v8.0.0 (+20.0%)")


def test_a_regression_that_only_another_branch_still_has_says_so(page, released):
    page.goto(f"{released}/index.html")
    finding = page.locator(".group", has_text="Validate every cell").locator(".finding", has_text=PARSE)
    expect(finding.locator(".remains")).to_have_text("all of it remains on stable")


def test_small_moves_count_while_packages_change_and_noise_is_called_noise(page, archive):
    """Each release locks other packages. Pairing cancels those, so no move of the code is lost with them."""
    archive.benchmark(PARSE)
    for number, commit in enumerate(archive.commits([f"Release {n}" for n in range(5)])):
        archive.git("tag", f"v{number}", commit)
        archive.result(commit, {PARSE: [1.02**number]}, "box-paired")  # each within 2%
        session = Session("2024-01-01T00:00:00", Context("Test CPU", {"pygments": f"2.{number}"}), ())
        Ledger(archive.results, "box-paired", CORE).add_session(commit, session)
    archive.publish()
    page.goto(f"{archive.html.as_uri()}/index.html")
    expect(page.locator(".verdict-line")).to_have_text(
        "v4 is within noise of v3 (+2.0%), and slower than the start, v0 (+8.2%). The slowest release was v4."
    )
    expect(page.locator(".releases .worse")).to_have_count(0)


def test_a_falling_rate_and_an_upgrade_are_regressions_and_a_threshold_holds(page, released, releases):
    page.goto(f"{released}/index.html")
    expect(page.get_by_role("heading", level=1)).to_have_text("4 confirmed regressions")
    fall = page.locator("#regressions .group").first
    for text in "Lock \\u202eeach request", "▼ -66.7%", "900 → 300 ops/s", "higher is better", "all of it remains":
        expect(fall).to_contain_text(text)
    expect(fall.locator(".size")).to_have_class("size worse")
    expect(page.locator("#upgrades h3")).to_have_text(["Upgrade of zlib 1 → 2", "Upgrade of numpy 2.3.1 → 2.4.0"])
    expect(page.locator("#upgrades .group").first).to_contain_text("the charts show it from the next commit on")
    expect(page.locator("#upgrades .aside")).to_have_count(1)
    expect(page.locator("#upgrades .command")).to_have_count(0)

    changes = releases.changes()
    assert [(each["name"], each["package"]) for each in changes if each["package"]] == [
        (PARSE, "numpy"),
        (LATE, "zlib"),
    ]
    (rate,) = (each for each in changes if each["name"] in (RATE, COUNT))
    assert (rate["higher_is_better"], rate["remaining"], rate["commit"]) == (True, 1 / 3, releases.main[FALL])
    feed = (releases.html / "regressions.xml").read_text()
    assert (f"-66.7% {RATE}" in feed, "(confirmed upgrade of numpy)" in feed, "\u202e" in feed) == (True, True, False)

    fall.get_by_role("link", name=RATE).click()
    expect(page.locator("#about")).to_contain_text("higher is better")
    expect(page.locator("#steps .size.worse")).to_have_text("▼ -66.7%")


def test_on_a_phone_the_search_and_its_match_are_in_view_and_enter_opens_it_filtered(page, released):
    page.set_viewport_size(PHONE)
    page.goto(f"{released}/index.html")
    expect(page.get_by_label("Search")).to_be_in_viewport(ratio=1)
    page.get_by_label("Search").fill("cell rows=10 kind=b")
    expect(page.locator(".card h3")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(GRID)
    assert len(traces(page)) == 2  # one for each machine
    expect(page.locator("#values tbody tr")).to_contain_text(["rows=10, kind=b"] * 2)
