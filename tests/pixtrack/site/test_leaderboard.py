"""The leaderboard and the studies in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.pixtrack.support.sample import MARKUP


def widths(bars):
    return [bar.bounding_box()["width"] for bar in bars.locator(".bar i").all()]


def test_bars_against_the_rivals_and_the_floor(page, story):
    page.goto(f"{story}/index.html")
    page.get_by_role("link", name="Leaderboard").click()
    partial = "Only 8 of 10 cases were measured. Not measured: Blur (1 of 6), Warp."
    expect(page.get_by_role("note")).to_contain_text([partial, "Not installed, so not measured: absent"])
    expect(page.locator(".board").nth(1).locator("tbody tr")).to_contain_text("4.00")

    case = page.locator(".bars tbody").first
    expect(case).to_contain_text(MARKUP)
    expect(case.get_by_role("rowheader")).to_contain_text(["ours", "quick", "slow", "yardstick"])
    expect(case.locator("tr", has_text="quick").locator("td")).to_contain_text(["4.00 ms", "0.25", "cv-headless 2.0"])
    assert [width / widths(case)[0] for width in widths(case)] == pytest.approx([1, 4, 8, 0.5], rel=0.02)
    expect(page.locator(".failed")).to_contain_text(["fragile", "the process"])
    for definition in "Error is how far", "Ratio is a contender's time over", "Least is the lead in our worst case":
        expect(page.get_by_text(definition).first).to_be_visible()

    page.get_by_role("link", name="box, 2024-01-01, cv-headless 1.0").click()
    expect(page.locator(".board tbody tr")).to_contain_text(["1 lost"])


def test_losses_and_ties_are_in_view_and_are_no_wins(page, story):
    page.goto(f"{story}/leaderboard.html")
    tally = "Of 8 cases, 4 won, 1 tied and 2 lost to the fastest rival; in 1 ours failed. No rival ran in 1 other case."
    expect(page.locator("#tally")).to_contain_text(f"{tally} Another contender failed in 1 case.")
    board = page.locator(".board").first
    expect(board.locator("tbody tr")).to_contain_text(["3 won, 1 tied, 1 lost", "1 lost", "none ran", "1 failed"])
    expect(board.locator(".winner .name")).to_have_text(["Blur"])
    blur = page.locator(".group", has_text="Blur")
    expect(blur.locator("tbody:visible")).to_contain_text(
        [MARKUP, "2 threads", "size 3", "tied with quick", "lost to quick"]
    )
    expect(blur.locator(".winner:visible th")).to_have_text(["ours", "ours", "ours", "quick"])


def test_a_study_starts_with_its_answer_and_has_one_scale(page, story):
    page.goto(f"{story}/leaderboard.html")
    page.get_by_role("link", name="Studies").click()
    expect(page.get_by_role("heading", level=2)).to_have_text(f"Where does {MARKUP} spend its time?")
    expect(page.locator("h2 + .panel")).to_contain_text("usual takes longest for network: 27.0 ms")
    expect(page.get_by_role("note").first).to_contain_text("Only 2 of 4 cases were measured. Not measured: Other.")
    for text in "By timing it.", "88.0 µs", "2.00 KiB", "x.copy()":
        expect(page.locator(".study")).to_contain_text(text)
    resize, _, network = widths(page.locator(".study"))
    assert resize / network == pytest.approx(0.352 / 27, rel=0.05)


def test_with_no_results_they_say_what_to_run(page, archive):
    archive.commits(["Only"])
    archive.benchmark("suite.time_work")
    archive.write(archive.root / "rivals/asv.conf.json", {"version": 1, "repo": ".."})
    archive.configure(pixtrack={"peers": "rivals/asv.conf.json"})
    archive.publish()
    for path in "leaderboard.html", "studies.html":
        page.goto(f"{archive.html.as_uri()}/{path}")
        expect(page.locator(".empty")).to_contain_text("pixtrack peers")
