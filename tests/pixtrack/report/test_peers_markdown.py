from pixtrack.model.edition import Edition
from pixtrack.model.standings import Standing
from pixtrack.report import peers_markdown
from tests.pixtrack.support.chronicle import entry


def test_a_case_with_no_rival_stands_beside_its_own_variant_and_a_skipped_one_is_left_out(tmp_path):
    ours, variant = entry("ours", 1), entry("ours_alone", 2)
    entries = {"skipped": [], "alone": [ours, variant, entry("floor", 0.5)], "met": [ours, variant, entry("rival", 3)]}
    cases = [Standing("jobs.Blur.time_call", {"size": size}, "ours", each, {}) for size, each in entries.items()]
    page = tmp_path / "page.md"
    page.write_text("<!-- figures -->\n<!-- /figures -->\n")
    peers_markdown.rewrite(page, Edition("machine", "cpu", "3.11", [], "2026-01-01", cases))
    rows = [line.split("|")[1:5] for line in page.read_text().splitlines() if " ms " in line]
    assert [[cell.strip(" `") for cell in row] for row in rows] == [
        ["Blur", "alone", "1.00 ms", "ours_alone"],
        ["", "met", "1.00 ms", "rival"],
    ]
