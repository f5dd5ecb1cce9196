import dataclasses
import html
import json
import math
import re

import pytest
from markdown_it import MarkdownIt

from pixtrack.report import gate as gate_report
from tests.pixtrack.support.reports import comparison, row

ODD = ["a|b", "`x``", "<img src=x>", "[red]**b**[/red]", "@someone #1", ":smile: $x$", "[a](b)"]


def as_html(report):
    return MarkdownIt("commonmark").enable("table").render(gate_report.as_markdown(report))


def test_regressions_come_first_in_words_and_unchanged_rows_are_folded(capsys):
    report = comparison(row(name="same"), row("faster", 1 / 1.71), row("slower", 1.1), row("slower", 1.5))
    gate_report.show(report, unfold=False)
    printed = capsys.readouterr().out
    shown, folded = gate_report.as_markdown(report).split("<details>")
    for text in printed, shown:
        assert re.findall(r"[\d.]+x \w+", text) == ["1.50x slower", "1.10x slower", "1.71x faster"]
        assert "1.50 ms ±4%" in text
        assert "same" not in text
    for text in printed, folded:
        assert f"{(1.1 * 1.5 / 1.71) ** 0.25:.3f}" in text
        assert "numpy 2.0 → 2.1" in text
    assert "same" in folded


@pytest.mark.parametrize("text", ODD)
def test_names_and_parameters_stay_text(text, capsys):
    failed = dataclasses.replace(row("failed", name=text), note=f"```\n{text}")
    report = comparison(row("slower", 2, name=text, mode=text), failed)
    page = as_html(report)
    assert f"<td><code>{html.escape(text)}</code></td>\n<td><code>mode={html.escape(text)}</code></td>" in page
    assert not re.search("<img|<a |<b>", page)
    gate_report.show(report, unfold=False)
    assert f"mode={text}" in capsys.readouterr().out
    assert json.loads(gate_report.as_json(report))["cases"][0]["params"] == {"mode": text}


def test_a_table_that_is_too_wide_gives_way_to_two_lines_a_case(capsys):
    gate_report.show(comparison(row("slower", 2, name="n" * 300, size="4K")), unfold=False)
    expected = f"slower: {'n' * 300} (size=4K)\n  1.00 ms ±2% → 2.00 ms ±4%  2.000 (1.980 to 2.020)  2.00x slower\n"
    assert expected in capsys.readouterr().out


def test_control_characters_are_spelled_out(capsys):
    report = comparison(row("slower", 2, mode="a\nb\x1b[2J"))
    gate_report.show(report, unfold=False)
    assert r"a\nb\x1b[2J" in capsys.readouterr().out
    assert r"a\nb\x1b[2J" in as_html(report)


def test_a_change_that_follows_one_parameter_is_named():
    def report(slow):
        cases = [(size, layout) for size in ("small", "large") for layout in ("plain", "channels_last")]
        return comparison(*(row("slower" if slow(s, k) else "unchanged", size=s, layout=k) for s, k in cases))

    assert "only with `layout=channels_last`" in gate_report.as_markdown(report(lambda s, k: k == "channels_last"))
    assert not list(report(lambda s, k: (s, k) == ("small", "plain")).patterns())
    assert not list(report(lambda s, k: True).patterns())
    assert not list(comparison(row("slower", 1.5, size="small"), row("inconclusive", 1.3, size="large")).patterns())


def test_a_long_report_fits_a_comment():
    text = gate_report.as_markdown(comparison(*(row(n=str(n)) for n in range(3000)), row("slower", 2)))
    assert len(text) < 65536
    assert "2.00x slower" in text
    assert "more are in the JSON report" in text


@pytest.mark.parametrize("failures", [11, 300])
def test_every_failure_has_its_row_however_long_the_errors(failures):
    rows = [dataclasses.replace(row("failed", name=f"time_{n}"), note="x" * 30_000) for n in range(failures)]
    text = gate_report.as_markdown(comparison(*rows, row("slower", 2, data="1, " * 10**5)))
    assert len(text) < 65536
    assert (text.count("| **failed** |"), text.count("| **slower** |")) == (failures, 1)


def test_a_huge_ratio_has_three_figures():
    text = gate_report.as_markdown(comparison(dataclasses.replace(row("slower", 1.26e7), timed=False, unit="objects")))
    assert "| 1.26e+7 | 1.25e+7 to 1.27e+7 | 1.26e+7x higher |" in text


def test_undecided_cases_are_in_no_mean():
    undecided = row("inconclusive", 3), row("inconclusive", 5)
    assert "Geometric mean" not in gate_report.as_markdown(comparison(*undecided))
    assert json.loads(gate_report.as_json(comparison(*undecided)))["geometric_mean"] is None
    assert "2 decided time ratios: 2.000" in gate_report.as_markdown(comparison(*undecided, row("slower", 4), row()))


def test_the_json_is_strict():
    document = json.loads(
        gate_report.as_json(comparison(dataclasses.replace(row(), head=math.inf))), parse_constant=pytest.fail
    )
    assert (document["version"], document["base"], document["head"]) == (1, "aaa", "bbb")
    assert document["cases"][0]["head"] is None


@pytest.mark.parametrize(
    ("others", "start"),
    [
        ([], "Nothing was decided"),
        ([dataclasses.replace(row(), timed=False)], "No time was decided"),
        ([row()], "Inconclusive cases were too noisy"),
    ],
)
def test_a_run_that_decided_nothing_says_so_in_its_last_line(others, start, capsys):
    gate_report.show(comparison(row("inconclusive", 2), *others), unfold=False)
    assert capsys.readouterr().out.splitlines()[-1].startswith(start)
