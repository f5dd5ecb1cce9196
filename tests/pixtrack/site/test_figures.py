"""The pages agree with each other, and never show one thing for another."""

import re
import shutil

from playwright.sync_api import expect

from tests.pixtrack.site.browsing import chip, drawn, traces
from tests.pixtrack.support.chronicle import BROKEN, MENDED, PARSE, REASON, RESIZE, RETIRED, SLOWER, WRAP
from tests.pixtrack.support.sample import CORE, MARKUP


def test_a_step_has_one_figure_on_every_page_and_any_other_is_labelled(page, story):
    page.goto(f"{story}/index.html")
    page.get_by_text("Fixed since").click()
    for commit, name, basis, stored, status in [
        (BROKEN, PARSE, "typical values before and after", "+32.0%", "unchecked"),
        (SLOWER, RESIZE, "measured again", "+27.3%", "confirmed"),
    ]:
        group = page.locator(".group", has=page.get_by_role("heading", name=f"Change number {commit}"))
        size = group.locator(".size").inner_text().split()[-1]
        expect(group).to_contain_text(f"({basis})")
        chart, comparison = (group.locator(link).get_attribute("href") for link in (".name", ".aside"))

        page.goto(f"{story}/{comparison}")
        row = page.locator("#ratios tbody tr", has_text=name).first
        expect(row.locator(".ratio")).to_have_text(size)
        expect(row).to_contain_text(f"{basis}. These two stored results alone give {stored}")
        expect(row).to_contain_text(f"slower {status}")

        page.goto(f"{story}/{chart}")
        expect(page.locator(".annotation-text", has_text=size)).to_be_visible()
        step = page.locator("#steps tr", has_text=size)
        expect(step).to_contain_text(re.compile(rf"{basis}; the two stored results read .*{re.escape(stored)}"))
        page.goto(f"{story}/index.html")


def test_the_anchor_claims_no_precision(page, story, chronicle):
    page.goto(f"{story}/benchmark.html#{RESIZE}?commits={chronicle.main[0]}")
    expect(page.locator("#values td.number").first).to_have_text("300 µs anchor")
    page.locator(".plot").press("ArrowRight")
    expect(page.locator("#values td.number").first).to_have_text("300 µs ±2%")


def test_the_overview_leads_with_what_stands_and_folds_the_rest(page, story, chronicle):
    page.goto(f"{story}/index.html")
    expect(page.get_by_role("heading", level=1)).to_have_text("1 confirmed regression")
    expect(page.locator(".lead .facts")).to_contain_text(re.compile(r"^\s*2 unchecked\s*1 accepted"))
    expect(page.locator("#regressions h3")).to_have_text([f"Change number {SLOWER}", "Change number 38"])
    for text in "worst at dtype=float32", "+15.0% remains, now 345 µs", "Why: parse (toy.py:3) takes 90.0 µs more":
        expect(page.locator(".finding").first).to_contain_text(text)
    expect(page.locator("#drifts .group")).to_contain_text(
        re.compile(rf"Drift over 10 commits.*\+16.1%\s+{WRAP}", re.S)
    )
    accepted, fixed = (page.locator("#settled .finding").nth(n) for n in (0, 1))
    expect(accepted).to_contain_text(f"Accepted: {REASON}")
    expect(fixed).to_contain_text(f"fixed by {chronicle.main[MENDED][:8]}")
    expect(page.locator("#settled .finding:visible")).to_have_count(0)
    card = page.locator(".card", has_text="time_parse")
    expect(card.locator("b")).to_have_text(re.compile(r"9\d\d µs"))  # not the 500 ms of the retired environment


def test_an_explanation_has_its_table_and_its_flame_graph(page, story):
    page.goto(f"{story}/index.html")
    page.get_by_role("link", name="Profile and flame graph").click()
    expect(page.locator("tbody td")).to_contain_text(["parse → loads", "+90.0 µs", "100 µs", "190 µs", "yes"])
    expect(page.locator(".flames [role=group] button")).to_contain_text(["one call", "parse", f"<b>'{MARKUP}"])
    address = page.url
    page.get_by_role("link", name="Chart").click()
    page.get_by_role("link", name="Why?").click()
    assert page.url == address


def test_a_commit_off_the_branch_is_neither_counted_nor_offered_nor_replaced(page, story, chronicle):
    stray = chronicle.stray[:12]
    page.goto(f"{story}/index.html")
    expect(page.locator(".lead")).to_contain_text("90 commits measured")
    expect(page.get_by_role("note").first).to_contain_text(f"{stray[:8]}) not on main")
    page.goto(f"{story}/compare.html#?head={stray}")
    expect(page.locator("#unmatched")).to_contain_text(f"no results for {stray}")
    page.get_by_label("Head", exact=True).fill("Never merged")
    expect(page.get_by_role("listbox")).to_have_text("No measured commit matches.")
    expect(page.locator("#ratios")).to_be_hidden()

    page.goto(f"{story}/benchmark.html#{PARSE}?commits={stray}&machine=gone")
    expect(page.locator("#unmatched")).to_contain_text(f"no results for commit {stray} on main; Machine gone")
    page.goto(f"{story}/benchmark.html#{PARSE}?commits={chronicle.main[RETIRED]}&machine=box-paired")
    expect(page.locator("#chosen h3")).to_have_text(f"Change number {RETIRED}")
    expect(page.locator("#values tbody")).to_contain_text("not measured")
    expect(page.locator("#unmatched")).to_be_hidden()


def test_compare_keeps_its_commits_in_another_environment(page, story, chronicle):
    page.goto(f"{story}/compare.html")
    expect(page.get_by_label("Measured in")).to_have_value(f"{CORE} on box-paired")
    expect(page.get_by_label("Head", exact=True)).to_have_value(re.compile(f"{chronicle.main[-1][:8]} 2024-02-11"))
    page.get_by_label("Measured in").select_option(label=f"{CORE}1.20 on box-paired")
    expect(page.locator("#unmatched")).to_contain_text(f"v1.88.0 or {chronicle.main[-1][:12]}")
    expect(page.locator("#ratios")).to_be_hidden()
    page.get_by_role("button", name="Show the newest that has results").click()
    expect(page.get_by_label("Head", exact=True)).to_have_value(re.compile(chronicle.main[RETIRED - 1][:8]))
    expect(page.locator("#ratios tbody")).to_contain_text("500 ms")


def test_after_a_failed_load_no_old_figure_stays_and_it_can_be_tried_again(page, problems, chronicle, tmp_path):
    copy = shutil.copytree(chronicle.html, tmp_path / "html")
    page.goto(f"{copy.as_uri()}/compare.html")
    expect(page.locator("#ratios")).to_contain_text("345 µs")
    (copy / "data").rename(copy / "away")
    page.goto(f"{copy.as_uri()}/compare.html#?head={chronicle.main[1]}")
    expect(page.get_by_role("alert")).to_contain_text("Could not load")
    expect(page.locator("#ratios")).to_be_hidden()
    (copy / "away").rename(copy / "data")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#ratios")).to_contain_text("300 µs")
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
    problems[:] = [each for each in problems if "ERR_FILE_NOT_FOUND" not in each]

    later = copy / "data/commits-0-1.js"
    later.write_text(re.sub(r",\d+,", ",1,", later.read_text(), count=1))
    page.goto(f"{copy.as_uri()}/compare.html#?head={chronicle.main[40]}")
    expect(page.get_by_role("alert")).to_contain_text("published again")


def test_a_pasted_link_restores_the_search_and_the_verdicts_in_an_open_tab(page, story, chronicle):
    page.goto(f"{story}/index.html")
    for words in "resize_to_tensor", "dtype=float16", "sample.resize_to_tensor(dtype = 'float16')":
        page.goto(f"{story}/index.html#?search={words}")
        expect(page.get_by_label("Search")).to_have_value(words)
        expect(page.locator(".card:visible h3")).to_have_text(RESIZE)
    page.goto(f"{story}/index.html#?search=dtype=int8")
    expect(page.locator(".card:visible")).to_have_count(0)

    pair = f"{story}/compare.html#?base={chronicle.main[SLOWER - 1]}&head={chronicle.main[SLOWER]}"
    page.goto(pair)
    chip(page, "Verdict", "same 1").click()
    expect(page.locator("#ratios tbody tr")).to_contain_text(["time_check"])
    page.goto(f"{pair}&search=dtype=float16&verdict=slower")
    expect(page.get_by_label("Search")).to_have_value("dtype=float16")
    expect(page.locator("#summary")).to_contain_text("1 case1 slower (confirmed)")


def test_tags_and_steps_do_not_overlap_and_an_axis_has_one_unit(page, story):
    page.goto(f"{story}/benchmark.html#{PARSE}?scale=log")
    drawn(page)
    labels = page.locator(".annotation-text")
    boxes = labels.evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().toJSON())")
    overlaps = [
        a for a in boxes for b in boxes if a is not b and a["top"] == b["top"] and a["left"] <= b["left"] < a["right"]
    ]
    texts = labels.all_text_contents()
    assert (overlaps, sum("%" in text for text in texts)) == ([], 3)
    assert 2 <= sum(text.startswith("v1.") for text in texts) <= 16
    assert page.locator(".shapelayer path").count() <= 20
    ticks = page.locator(".ytick").all_text_contents()
    assert len(ticks) > 2
    assert all(re.fullmatch(r"[\d.,]+ ms ", tick) for tick in ticks), ticks

    page.goto(f"{story}/benchmark.html#{WRAP}")
    expect(labels.filter(has_text="+16.1% drift")).to_be_visible()


def test_the_source_is_the_workload(page, story):
    page.goto(f"{story}/benchmark.html#{RESIZE}")
    assert len(traces(page)) == 2
    page.get_by_text("Source").click()
    expect(page.locator("#source pre:visible")).to_contain_text("resize_to_tensor(frame, 224, dtype=dtype)")
