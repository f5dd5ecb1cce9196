from pixtrack.model.edition import Edition
from pixtrack.model.standings import Standing
from pixtrack.report import peers
from tests.pixtrack.support.chronicle import entry


def test_a_case_with_no_rival_stands_beside_its_own_variant_and_a_skipped_one_is_left_out(tmp_path):
    ours, variant = entry("ours", 1), entry("ours_alone", 2)
    entries = {"skipped": [], "alone": [ours, variant, entry("floor", 0.5)], "met": [ours, variant, entry("rival", 3)]}
    cases = [Standing("jobs.Blur.time_call", {"size": size}, "ours", each, {}) for size, each in entries.items()]
    page = tmp_path / "page.md"
    page.write_text("<!-- figures -->\n<!-- /figures -->\n")
    peers.rewrite_figures(page, Edition("machine", "cpu", "3.11", [], "2026-01-01", cases))
    rows = [line.split("|")[1:5] for line in page.read_text().splitlines() if " ms " in line]
    assert [[cell.strip(" `") for cell in row] for row in rows] == [
        ["Blur", "alone", "1.00 ms", "ours_alone"],
        ["", "met", "1.00 ms", "rival"],
    ]


def test_the_figures_by_job_have_one_row_for_each(tmp_path):
    cases = [
        Standing("jobs.Blur.time_call", {"size": str(ratio)}, "ours", [entry("ours", 1), entry("rival", ratio)], {})
        for ratio in (2, 8)
    ]
    page = tmp_path / "page.md"
    page.write_text("<!-- figures by job -->\n<!-- /figures -->\n")
    peers.rewrite_figures(page, Edition("machine", "cpu", "3.11", [], "2026-01-01", cases))
    assert "| `Blur` | `rival` | 2 | 4.00x | 2.00x | 8.00x |" in page.read_text()
