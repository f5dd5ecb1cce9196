import os
import textwrap

import pytest

from pixtrack.model.case import cases_of
from pixtrack.model.side import Side
from pixtrack.paired import discovery
from pixtrack.paired.engine import Rounds
from pixtrack.paired.trial import Trial


@pytest.fixture
def measure(tmp_path, bare_python):
    """Runs a suite on two sides, whose SIDE variable tells them apart. Fails on a problem unless told to expect one."""

    def measure(source, rounds=1, launch_method=None, problems=False, python=bare_python):
        suite = tmp_path / "benchmarks"
        suite.mkdir()
        (suite / "__init__.py").write_text(textwrap.dedent(source))
        sides = []
        for name in "base", "head":
            (tmp_path / name).mkdir()
            environ = os.environ | {"SIDE": name, "LOG": str(tmp_path / "log")}
            sides.append(Side(python, environ, suite, tmp_path / name, launch_method, 60))
        trials = [Trial(case) for case in cases_of(discovery.benchmarks(sides[1]))]
        with Rounds(*sides, lambda trial: None) as paired:
            for _ in range(rounds):
                paired.add_pairs(trials)
        assert problems or not any(trial.stopped for trial in trials), trials
        return {str(trial.case): trial for trial in trials}

    return measure
