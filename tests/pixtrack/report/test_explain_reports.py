import html
import json
import math
import re
from dataclasses import replace

import pytest

from pixtrack.model.explanation import Instructions
from pixtrack.report import explain
from pixtrack.report import gate as gate_report
from pixtrack.storage import reports
from tests.pixtrack.report.test_gate_reports import ODD, as_html
from tests.pixtrack.support.explanations import explanation
from tests.pixtrack.support.reports import comparison, row


def explained(found, **names):
    return replace(row("slower", 1.25, **names), explanation=found)


def test_only_what_stands_out_is_listed(capsys):
    explain.show_one(explanation())
    printed = capsys.readouterr().out
    assert "suite.time_work: 4.00 ms → 5.00 ms, +25.0%" in printed
    assert re.search(r"\+1.00 ms +1.00 ms +2.00 ms +parse → loads +toy.py:3 +changed", printed)
    assert "render" not in printed


def test_noise_is_called_noise():
    quiet = explanation(functions=explanation().functions[1:])
    assert explain.rows(quiet) == []
    assert "No function stands out from the sampling noise." in explain.findings(quiet)


@pytest.mark.parametrize(
    ("ratio", "head", "ending"),
    [
        (1.25, 1240, "+24.0%: it does more work."),
        (1.25, 1002, "+0.2%: the same work, slower."),
        (1.25, 1030, "it does more work, but most of the change is in the time that each instruction takes."),
        (1.25, 900, "it does less work, but most of the change is in the time that each instruction takes."),
        (0.8, 1000, "the same work, faster."),
        (1.0, 1000, "the same work."),
    ],
)
def test_instructions_tell_more_work_from_slower_work(ratio, head, ending):
    assert explain.findings(explanation(ratio=ratio, instructions=Instructions(1000, head)))[0].endswith(ending)


@pytest.mark.parametrize("text", ODD)
def test_all_text_of_an_explanation_stays_text(text):
    function = replace(explanation().functions[0], function=text, file=text, callee=text)
    found = explanation(name=text, params={text: text}, functions=(function,), notes=(text,), profilers=(text,))
    page = as_html(comparison(explained(found)))
    assert f"<td><code>{html.escape(text)}:3</code></td>" in page
    assert html.escape(text) not in re.sub("<code>.*?</code>", "", page)


@pytest.mark.parametrize("figure", [0, -1, 1e308, math.nan])
def test_a_strangers_figures_break_no_report(figure):
    function = replace(explanation().functions[0], base=figure, head=-figure)
    found = explanation(ratio=figure, base=figure, functions=(function,), instructions=Instructions(figure, 1))
    assert "`parse → loads`" in gate_report.as_markdown(comparison(explained(found)))


def test_explanations_survive_the_gates_json_and_fit_a_comment(tmp_path):
    long = explanation(functions=(replace(explanation().functions[0], function="f" * 5000),) * 30, notes=("n" * 5000,))
    report = comparison(*(explained(long, name=f"case{number}") for number in range(12)), row())
    (tmp_path / "gate.json").write_text(gate_report.as_json(report))
    assert reports.read(tmp_path / "gate.json").explanations() == [long] * 12
    assert json.loads(gate_report.as_json(report))["cases"][-1]["explanation"] is None
    text = gate_report.as_markdown(report)
    assert (len(text) < 20_000, "The JSON report has 2 more explanations." in text) == (True, True)


def test_a_changed_caller_is_shown_with_the_unchanged_callee_that_gained():
    parse = replace(explanation().functions[0], changed=False, callee=None)
    caller = replace(parse, function="load", line=20, changed=True, callee="parse")
    found = explanation(functions=(parse,), callers=(caller,))
    assert [(row.function, row.diff) for row in explain.rows(found)] == [
        ("parse", ""),
        ("load, in its callees", "changed"),
    ]
    assert explain.summary(found).endswith("does not touch it, but touches its caller `load` (toy.py:20).")
    spread_thin = replace(found, functions=explanation().functions[1:])
    assert explain.summary(spread_thin) == "The diff touches `load` (toy.py:20), whose callees take 1.00 ms more."
