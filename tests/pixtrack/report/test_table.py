from pixtrack.report.table import Bold, Code, Table
from pixtrack.report.terminal import console

TABLE = Table(["verdict", "case", "ratio"], [[Bold("slower"), Code("a|`b`\x1b"), "1.50"], ["", Code(""), "12.00"]], [2])


def test_the_projects_text_stays_text_in_markdown():
    assert TABLE.as_markdown().splitlines() == [
        "| verdict | case | ratio |",
        "|---|---|--:|",
        r"| **slower** | `` a\|`b`\x1b `` | 1.50 |",
        "|  |  | 12.00 |",
    ]


def test_a_terminal_gets_the_same_cells_with_the_figures_to_the_right(capsys):
    console().print(TABLE.for_terminal())
    _, _, _, first, second, _ = capsys.readouterr().out.splitlines()
    assert first.split() == ["slower", r"a|`b`\x1b", "1.50"]
    assert len(first.rstrip()) == len(second.rstrip())
