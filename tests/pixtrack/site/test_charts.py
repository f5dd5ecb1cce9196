"""A chart, its tooltip and its tables stay in step."""

import re

from playwright.sync_api import expect

from tests.pixtrack.site.browsing import chip, drawn, traces
from tests.pixtrack.support.releases import CARRIED, GRID, PARSE, SLOWER


def test_pointing_and_clicking_at_a_step_name_one_commit(page, released):
    page.goto(f"{released}/benchmark.html#{PARSE}")
    drawn(page)
    old, new = (page.locator(".trace .point").nth(n).bounding_box() for n in (SLOWER - 1, SLOWER))
    for x, y, subject in (new["x"] - 3, old["y"], "Validate every cell"), (old["x"] + 9, new["y"], "Change number 7"):
        page.mouse.move(x, y)
        expect(page.locator(".tooltip b").first).to_have_text(subject)
        page.mouse.click(x, y)
        expect(page.locator("#chosen h3")).to_have_text(subject)


def test_a_measure_with_no_results_says_so_and_tags_and_ratios_show(page, released):
    page.goto(f"{released}/benchmark.html#{PARSE}?scale=relative&commits=v9.0.0")
    drawn(page)
    expect(page.locator("figure", has_text="parse bytes")).to_have_text("parse bytesNot measured")
    expect(page.locator(".annotation-text", has_text="v")).to_have_count(4)
    expect(page.locator("#values td.number").first).to_contain_text("+20.0% 1.20 ms")
    assert "+20% " in page.locator(".ytick").all_text_contents()


def test_a_carried_value_has_no_marker_and_says_where_it_was_measured(page, released, releases):
    source, commit = releases.main[CARRIED[0] - 1], releases.main[CARRIED[-1]]
    page.goto(f"{released}/benchmark.html#{PARSE}?commits={commit}")
    drawn(page)
    expect(page.locator("#values td.number").first).to_have_text(f"990 µs carried from {source[:8]}")
    expect(page.locator("figcaption").first).to_contain_text("a value without a marker is carried")
    assert [x for x, size in enumerate(traces(page)[0]["marker"]["size"]) if not size] == list(CARRIED)
    page.goto(f"{released}/compare.html#?base={source}&head={commit}")
    expect(page.locator("tr", has_text="time_parse")).to_contain_text("The change does not reach it.")


def test_a_range_keeps_the_tables_on_the_chart_and_a_double_click_chooses_nothing(page, released, releases):
    page.goto(f"{released}/benchmark.html#{PARSE}?commits={releases.main[SLOWER]}")
    chip(page, "Commits", "Last 30").click()
    expect(page.locator("#chosen h3")).to_have_text("Change number 17")
    expect(page.locator("#steps caption")).to_contain_text("Outside the commits in view: 1 step.")
    drawn(page)
    page.locator(".plot").first.dblclick()
    assert len(traces(page)[0]["x"]) == 47
    expect(page.locator("#chosen h3")).to_have_text("Validate every cell")


def test_a_held_key_is_drawn_once(page, released):
    page.goto(f"{released}/benchmark.html#{PARSE}")
    drawn(page)
    page.locator(".plot").first.evaluate("""(plot) => {
        window.drawings = 0;
        plot.on("plotly_react", () => window.drawings++);
        for (const _ of Array(9)) plot.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft", repeat: true}));
    }""")
    expect(page.locator("#chosen h3")).to_have_text("Change number 38")
    drawn(page)
    assert page.evaluate("window.drawings") <= 2


def test_past_24_lines_it_says_how_many_are_left_out(page, released):
    page.goto(f"{released}/benchmark.html#{GRID}")
    assert len(traces(page)) == 24
    expect(page.locator("#values caption")).to_have_text(re.compile("6 more lines"))
    expect(page.locator("figcaption")).to_contain_text("24 of 30 lines")
    chip(page, "Machine", "laptop").click()
    assert len(traces(page)) == 15
