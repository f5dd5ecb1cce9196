import re
from pathlib import Path

from pixtrack.model.verdict import Verdict


def test_the_manual_lists_every_verdict_with_its_exit_codes():
    manual = (Path(__file__).parents[3] / "docs/gate.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)` \|.*\| (\d) \| (\d) \|$", manual, re.MULTILINE)
    assert set(listed) == {(each.label, f"{each.exit_code:d}", f"{each.strict_exit_code:d}") for each in Verdict}
