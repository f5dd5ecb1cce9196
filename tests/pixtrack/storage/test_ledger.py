import json
from pathlib import Path

import pytest

from pixtrack.asvlink.results import read_file
from pixtrack.errors import CorruptFileError
from pixtrack.model.case import CaseId
from pixtrack.model.step import StepId
from pixtrack.storage import ledger
from tests.pixtrack.support.explanations import explanation


def test_the_first_stored_format_still_opens():
    results = Path(__file__).with_name("stored") / "1"
    stored = ledger.Ledger(results, "sample-paired", "virtualenv-py3.11")
    (anchor,), (step,) = stored.anchors().values(), stored.steps()
    assert (anchor.case, anchor.seconds) == (CaseId("suite.time_work", (), "1"), 12)
    assert (step.commit, step.status, step.ratio) == (anchor.commit, "confirmed", pytest.approx(1.5))
    assert stored.contexts()[step.previous].packages["python"].startswith("3.11")
    assert set(stored.sessions(step.previous)[0].readings[0].values) == {8}
    (file,) = results.glob(f"*/{step.previous[:8]}-*.json")
    assert read_file(file).results[anchor.case].value == pytest.approx(8)


def test_a_ledger_from_a_later_release(tmp_path):
    later = ledger.Ledger(tmp_path, "m", "env")
    later.folder.mkdir(parents=True)
    row = {"case": {"name": "a", "params": [], "version": "1"}, "commit": "c", "seconds": 1, "new key": 0}
    (later.folder / "anchors.ledger").write_text(json.dumps({"version": 1, "rows": [row]}))
    assert [anchor.commit for anchor in later.anchors().values()] == ["c"]
    (later.folder / "anchors.ledger").write_text(json.dumps({"version": 2}))
    with pytest.raises(CorruptFileError, match="needs a newer pixtrack"):
        later.set_anchors([])


def test_a_step_keeps_its_latest_explanation(tmp_path):
    stored = ledger.Ledger(tmp_path, "m", "env")
    one, other = (StepId(CaseId(name, ("1",), "1"), "old", "new") for name in "ab")
    for step, samples in (one, 1), (other, 2), (one, 3):
        stored.add_explanation(step, explanation(samples=samples))
    assert stored.explanations("new") == {one: explanation(samples=3), other: explanation(samples=2)}
    assert stored.explanations("old") == {}
