"""The pages in Chromium, with no network."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from pixtrack.model.quantity import change, quantity
from tests.pixtrack.site.browsing import chip, pick, traces
from tests.pixtrack.support.sample import BROKEN, BYTES, FASTER, MARKUP, ODD, SLOWER, SORT, SUBJECTS, UNCHECKED


@pytest.mark.parametrize("where", ["site", "served"])
def test_from_the_overview_to_a_chart_that_a_link_restores(page, sample, where, request):
    page.goto(f"{request.getfixturevalue(where)}/index.html")
    expect(page.get_by_role("heading", level=1)).to_have_text("1 confirmed regression")
    first = page.locator("#regressions .group").first
    for text in SUBJECTS[SLOWER], "Test Author", sample.main[SLOWER][:8], "+30.0%", "only size=10000", "pixtrack gate":
        expect(first).to_contain_text(text)
    expect(page.locator("#improvements")).to_contain_text(SUBJECTS[FASTER])

    first.get_by_role("link", name=SORT).first.click()
    expect(page.locator("#chosen h3")).to_have_text(SUBJECTS[SLOWER])
    assert len(traces(page)) == 2
    expect(page.locator(".plot").first.locator(".annotation-text", has_text="▲ +30.0%")).to_be_visible()
    expect(page.locator("#values tbody tr").first).to_contain_text("40.0 KiB")

    chip(page, "order", "sorted").click()
    chip(page, "Scale", "log").click()
    (line,) = traces(page)
    page.reload()
    assert traces(page) == [line]
    assert line["y"][-1] == pytest.approx(1.3, rel=0.03)
    expect(chip(page, "order", "sorted")).to_have_attribute("aria-pressed", "true")
    assert page.evaluate("document.querySelector('.plot').layout.yaxis.type") == "log"


def test_colours_hold_when_lines_are_hidden_or_filtered(page, site):
    def colours():
        return {trace["meta"]["id"]: trace["line"]["color"] for trace in traces(page)}

    page.goto(f"{site}/benchmark.html#{SORT}")
    before = colours()
    assert len(set(before.values())) == 8
    page.locator("#values input").first.uncheck()
    chip(page, "Environment", "core").click()
    assert len(colours()) == 3
    assert colours().items() <= before.items()


def test_failed_skipped_and_missing_points_differ(page, site):
    page.goto(f"{site}/benchmark.html#{SORT}?p-size=100&p-order='random'&env=virtualenv-py3.11-numpy")
    assert traces(page, "failed")[0]["x"] == [BROKEN]
    assert traces(page, "skipped")[0]["x"] == [0, 1, 2]
    (line,) = traces(page)
    assert line["y"][BROKEN] is None
    assert len(line["x"]) == 31
    assert max(filter(None, traces(page, "band")[0]["y"])) > max(filter(None, line["y"]))


def test_paired_and_unpaired_lines_differ_and_machines_can_be_chosen(page, site):
    page.goto(f"{site}/benchmark.html#text.time_parse")
    assert [trace["line"]["dash"] == "solid" for trace in traces(page)] == [True, False]
    chip(page, "Machine", "laptop").click()
    assert [trace["marker"]["symbol"] for trace in traces(page)] == ["square-open"]
    chip(page, "Branch", "stable").click()
    assert len(traces(page)[0]["x"]) == 7
    expect(page.locator("#chosen h3")).to_have_text("Backport another")


def test_hover_click_and_zoom(page, site, sample):
    page.goto(f"{site}/benchmark.html#{SORT}?p-size=10000&p-order='random'&env=virtualenv-py3.11-numpy")
    traces(page)
    points = page.locator(".plot").first.locator(".trace:has(.js-line) .point")
    points.nth(SLOWER - 1).hover(force=True)  # the broken commit has no point
    tooltip = page.locator(".tooltip").first
    for text in SUBJECTS[SLOWER], sample.main[SLOWER][:8], " ms":
        expect(tooltip).to_contain_text(text)
    points.nth(SLOWER - 1).click(force=True)
    expect(page.locator("#chosen h3")).to_have_text(SUBJECTS[SLOWER])

    start, end = (points.nth(n).bounding_box() for n in (10, 15))
    page.mouse.move(start["x"] - 5, start["y"])
    page.mouse.down()
    page.mouse.move(end["x"] + 12, start["y"], steps=4)
    page.mouse.up()
    page.wait_for_url("**from=**")
    page.reload()
    assert len(traces(page)[0]["x"]) == 6
    page.locator(".plot").first.dblclick()
    assert len(traces(page)[0]["x"]) == 31


def test_names_and_parameters_stay_text_and_survive_a_link(page, site):
    page.goto(f"{site}/index.html")
    page.locator("#regressions").get_by_role("link", name=f"Odd {MARKUP}").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Odd {MARKUP}")
    expect(page.locator("#chosen h3")).to_have_text(SUBJECTS[UNCHECKED])
    for value in "a&b=c#d?e%", "(empty)", "None", "(1, 'é')":
        chip(page, "<i>kind</i>", value).click()
    chip(page, "<i>kind</i>", "None").click()
    page.reload()
    assert len(traces(page)) == 4
    expect(page.locator("#values")).to_contain_text(f"<i>kind</i>={MARKUP}")
    expect(page.locator(".annotation-text", has_text="v1<b>0")).to_be_visible()


def test_the_browser_writes_a_quantity_as_python_does(page, site):
    edges = [0, 0.125, 0.9995, 2.5, 9.995, 99.95, 100.5, 999.5, 1023.5, 1152, 999_999.4, 999_999.5]
    spread = [10 ** (exponent / 37) for exponent in range(-450, 450)]
    values = [factor * value for value in edges for factor in (1, -1, 1e-3, 1e-6, 2**20)] + spread
    page.goto(f"{site}/compare.html")
    page.wait_for_selector("#ratios td")
    for unit in "seconds", "bytes", "objects":
        written = page.evaluate("([values, unit]) => values.map((value) => quantity(value, unit))", [values, unit])
        assert written == [quantity(value, unit) for value in values]
    ratios = [0.9999, *spread]
    assert page.evaluate("(ratios) => ratios.map(change)", ratios) == list(map(change, ratios))


def test_zeros_are_not_lost_on_a_log_scale(page, site):
    page.goto(f"{site}/benchmark.html#{BYTES}?scale=log")
    assert traces(page)[0]["y"][0] == 0
    expect(page.locator("figcaption").first).to_contain_text("not every value is above 0")


def test_the_overview_names_what_fails_and_what_came_with_new_packages(page, site):
    page.goto(f"{site}/index.html")
    expect(page.locator(".lead")).to_contain_text("2 machines, 2 environments")
    page.get_by_text("Steps that came with other packages").click()
    expect(page.locator(".finding:visible", has_text="not the commit")).to_contain_text("numpy 2.0 → 2.1")
    page.locator("#failures").get_by_role("link").click()
    expect(page.locator("#values tbody")).to_contain_text("✕ failed")


def test_by_keyboard_alone(page, site):
    page.goto(f"{site}/index.html")
    page.keyboard.press("/")
    page.keyboard.type("SORTING call")
    expect(page.locator(".card:visible")).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(SORT)
    traces(page)
    chip(page, "size", "100").press("Space")
    assert len(traces(page)) == 4
    expect(chip(page, "size", "100")).to_be_focused()
    for key in "Home", "ArrowRight", "ArrowRight":
        page.locator(".plot").first.press(key)
    expect(page.locator("#chosen h3")).to_have_text("Change number 2")
    expect(page.locator("#values tbody tr").first).to_contain_text("skipped")


def test_the_feed_and_asvs_own_links_lead_to_the_chart(page, sample, served):
    feed = ElementTree.parse(sample.html / "regressions.xml")
    link = next(each.get("href") for each in feed.iterfind(".//{*}link") if ODD in each.get("href"))
    page.goto(f"{served}/{link}")
    expect(page.locator("#chosen h3")).to_have_text(SUBJECTS[UNCHECKED])
    assert len(traces(page)) == 1

    page.goto(f"{served}/index.html#{SORT}?p-size=10000&machine=box-paired&commits={'-'.join(sample.main[11:13])}")
    expect(page.locator("#chosen h3")).to_have_text(SUBJECTS[SLOWER])
    assert len(traces(page)) == 4


def test_comparing_two_commits(page, site, sample):
    page.goto(f"{site}/index.html")
    page.locator("#regressions").get_by_role("link", name="Compare").first.click()
    rows = page.locator("#ratios tbody tr")
    expect(rows.first).to_contain_text("from 0")
    expect(page.locator("#summary")).to_contain_text("2 slower")

    pick(page, "Head", "number 31")
    page.get_by_role("button", name="change").click()
    page.reload()
    expect(rows.first).to_contain_text("text.time_parse")
    expect(rows.first).to_contain_text("▼ faster")
    expect(page.locator("#caveat")).to_contain_text("numpy 2.0 → 2.1")
    page.get_by_label("Search").fill("track_error 10000")
    expect(rows).to_have_count(2)

    pick(page, "Head", sample.main[BROKEN][:7])
    expect(page.locator("#summary")).to_contain_text("2 failed")


def test_comparing_two_environments(page, site, sample):
    page.goto(f"{site}/compare.html#?head={sample.main[30][:12]}")
    chip(page, "Compare", "Two environments").click()
    expect(page.get_by_label("Head", exact=True)).to_have_value("numpy1 on box-paired")
    expect(page.locator("#summary")).to_contain_text("4 slower")
    expect(page.locator("#summary")).to_contain_text(re.compile(r"\+1\d\.\d% as the geometric mean of the 4 cases"))


def test_the_theme_follows_the_system_until_it_is_chosen(page, served):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{served}/benchmark.html#{SORT}")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
    dark = traces(page)[0]["line"]["color"]
    page.get_by_role("button", name="Switch between light and dark").click()
    assert traces(page)[0]["line"]["color"] != dark
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_empty_pages_say_what_to_run(page, archive):
    archive.commits(["Only"])
    archive.benchmark("suite.time_work")
    archive.publish()
    for path in "index.html", "compare.html", "benchmark.html#suite.time_work":
        page.goto(f"{archive.html.as_uri()}/{path}")
        expect(page.locator(".empty:visible")).to_contain_text("pixtrack run")
    page.goto(f"{archive.html.as_uri()}/benchmark.html#gone%")
    expect(page.get_by_role("heading", name="No such benchmark")).to_be_visible()
