"""The compare page says why, and its pickers find what was typed."""

import re

from playwright.sync_api import expect

from tests.pixtrack.site.browsing import chip, pick
from tests.pixtrack.support.releases import COUNT, FASTER, PARSE, RATE, SMALL
from tests.pixtrack.support.sample import CORE


def row(page, name):
    return page.locator("#ratios tbody tr", has_text=name)


def test_a_step_inside_the_range_gives_the_verdict_and_each_verdict_has_its_reason(page, released, releases):
    page.goto(f"{released}/compare.html#?base={releases.main[38]}&head={releases.main[47]}")
    expect(row(page, PARSE)).to_contain_text(f"Step between them: +4.6% at {releases.main[SMALL][:8]}")
    expect(row(page, PARSE)).to_contain_text("▲ slower confirmed")
    expect(row(page, RATE)).to_contain_text("▼ worse confirmed")
    expect(row(page, COUNT)).to_contain_text(re.compile(r"within the threshold of 50%.*\+30.0%same"))
    expect(page.locator("#summary")).to_contain_text(re.compile("20 cases.*mean of the 17 cases with a time on both"))
    page.goto(f"{released}/compare.html#?base={releases.main[47]}&head={releases.main[38]}")
    expect(row(page, PARSE)).to_contain_text("▼ faster confirmed")


def test_values_are_sorted_within_their_unit(page, released):
    page.goto(f"{released}/compare.html#?sort=head")
    cells = page.locator("#ratios tbody td:nth-child(3)")
    expect(cells).to_have_count(20)
    values = [text.split(" ±")[0] for text in cells.all_text_contents()]
    assert (values[:2], values[-4:]) == (["59.4 s", "1.04 ms"], ["9.90 µs", "300", "130", "✕ failed"])


def test_a_picker_finds_a_commit_by_tag_hash_or_subject_and_the_view_stays(page, released, releases):
    page.goto(f"{released}/compare.html#?base=v10.0.0&head={releases.main[44]}&machine=laptop")
    base, head, source = (page.get_by_label(name, exact=True) for name in ("Base", "Head", "Measured in"))
    expect(base).to_have_value(re.compile(releases.main[24][:8]))
    chip(page, "Compare", "Two commits").click()
    for words, number in ("v9.0.0", 12), (releases.main[4][:6], 4), ("layout cache", FASTER):
        pick(page, "Base", words)
        expect(base).to_have_value(re.compile(releases.main[number][:8]))
    expect(head).to_have_value(re.compile(releases.main[44][:8]))
    expect(source).to_have_value(f"{CORE} on laptop")

    base.fill("number 33")  # which only the other machine has measured
    page.get_by_role("option", name="Change number 33").click()
    expect(source).to_have_value(f"{CORE} on box-paired")
    expect(page.locator("#unmatched")).to_be_hidden()


def test_a_release_that_was_not_measured_is_found_and_the_commit_before_it_is_offered(page, released, releases):
    page.goto(f"{released}/compare.html#?base=v9.0.0")
    pick(page, "Head", "v10.1")
    expect(page.locator("#unmatched")).to_contain_text(f"no results for v10.1.0 in {CORE} on box-paired")
    page.get_by_role("button", name="Use the last earlier commit that has results").click()
    for side, number in ("Base", 12), ("Head", 36):
        expect(page.get_by_label(side, exact=True)).to_have_value(re.compile(releases.main[number][:8]))
