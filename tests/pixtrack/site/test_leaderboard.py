"""The leaderboard and the studies in Chromium."""

import dataclasses

import pytest
from playwright.sync_api import expect

from pixtrack.model.edition import Edition, Library
from pixtrack.model.standings import Entry, Standing
from pixtrack.storage import editions
from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.sample import MARKUP


def entry(contender, ratio, error=None, **more):
    return Entry(contender, ratio * 1e-3, ratio, ratio * 0.9, ratio * 1.1, error, **more)


def with_rivals(archive):
    archive.commits(["Only"])
    archive.benchmark("suite.time_work")
    archive.write(archive.root / "rivals/asv.conf.json", {"version": 1, "repo": ".."})
    archive.configure(pixtrack={"peers": "rivals/asv.conf.json"})
    return archive


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    archive = with_rivals(Archive(tmp_path_factory.mktemp("board")))
    won = [entry("ours", 1, 1e-7), entry("slow", 8), entry("quick", 4, 0.25, libraries=["cv"]), entry("floor", 0.5)]
    case = Standing("jobs.Blur.time_call", {"size": MARKUP}, "ours", won, {}, summary=MARKUP)
    lost = dataclasses.replace(case, params={"size": "9"}, entries=[entry("ours", 1), entry("quick", 0.25)])
    crashed = Standing("jobs.Crop.time_call", {}, "ours", [], {"the process": "it crashed"})
    copied = [entry("view", 1, tracked={"copied": 0}), entry("copy", 50, tracked={"copied": 2048}, note="`x.copy()`")]
    study = Standing("study_a.Copy.time_call", {}, "view", copied, {}, study=f"Is {MARKUP} free?\n\nBy timing it.")
    contests = [
        case,
        dataclasses.replace(case, threads=2),
        lost,
        crashed,
        dataclasses.replace(study, units={"copied": "bytes"}),
    ]
    for version, date, cases in ("2.0", "2024-02-01", contests), ("1.0", "2024-01-01", [lost]):
        libraries = [Library("cv", "cv-headless", version), Library("absent", "absent", None)]
        editions.save(Edition("box", "Test CPU", "3.11", libraries, date, cases), archive.root / "rivals/results")
    (archive.root / "rivals/results/peers/box/broken.standings").write_text("[]")
    assert "broken.standings" in archive.publish()
    return archive.html.as_uri()


def test_bars_against_the_rivals_and_the_floor(page, board):
    page.goto(f"{board}/index.html")
    page.get_by_role("link", name="Leaderboard").click()
    expect(page.get_by_role("note")).to_have_text("Not installed, so not measured: absent")
    one_thread, two_threads = (page.locator(".board").nth(n).locator("tbody tr").first for n in (0, 1))
    expect(one_thread.locator("td")).to_contain_text(["Blur", "quick", "1.00", "0.25", "1 of 2"])
    expect(two_threads).to_contain_text("4.00")

    case = page.locator(".bars tbody").first
    expect(case).to_contain_text(MARKUP)
    expect(case.get_by_role("rowheader")).to_contain_text(["ours", "quick", "slow", "floor"])
    expect(case.locator("tr", has_text="quick").locator("td")).to_contain_text(["4.00 ms", "0.25", "cv-headless 2.0"])
    widths = [bar.bounding_box()["width"] for bar in case.locator(".bar i").all()]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 4, 8, 0.5], rel=0.02)
    expect(page.locator(".failed")).to_contain_text("the process")

    page.get_by_role("link", name="box, 2024-01-01, cv-headless 1.0").click()
    expect(page.locator(".board tbody tr")).to_contain_text(["0 of 1"])


def test_a_study_shows_its_question_method_and_figures(page, board):
    page.goto(f"{board}/leaderboard.html")
    page.get_by_role("link", name="Studies").click()
    expect(page.get_by_role("heading", level=2)).to_have_text(f"Is {MARKUP} free?")
    for text in "By timing it.", "50.0 ms", "2.00 KiB", "x.copy()":
        expect(page.locator(".study")).to_contain_text(text)


@pytest.mark.parametrize("path", ["leaderboard.html", "studies.html"])
def test_they_fit_a_phone(page, board, path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{board}/{path}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_with_no_results_they_say_what_to_run(page, archive):
    with_rivals(archive).publish()
    for path in "leaderboard.html", "studies.html":
        page.goto(f"{archive.html.as_uri()}/{path}")
        expect(page.locator(".empty")).to_contain_text("pixtrack peers")
