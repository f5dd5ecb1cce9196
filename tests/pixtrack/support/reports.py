"""Made-up reports of the gate."""

from pixtrack.model.comparison import Comparison, Row
from pixtrack.model.verdict import Verdict


def row(verdict="unchanged", ratio=1.0, name="time_x", **params):
    figures = {"base": 1e-3, "head": ratio * 1e-3, "base_spread": 0.02, "head_spread": 0.04}
    interval = {"ratio": ratio, "low": ratio * 0.99, "high": ratio * 1.01}
    return Row(
        name, params, "seconds", True, **figures, **interval, verdict=Verdict(verdict), pairs=13, threads=1, note=""
    )


def comparison(*rows):
    packages = {"python": "3.11.7", "numpy": "2.0"}, {"python": "3.11.7", "numpy": "2.1"}
    return Comparison("aaa", "bbb", "aaa Old", "bbb <b>New</b>", "env", *packages, "A CPU", 2, 3.0, 12.0, list(rows))
