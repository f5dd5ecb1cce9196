import pytest

from tests.pixtrack.support.simulation import SimulatedToy
from tests.pixtrack.support.toy import COUNTER_SUITE


@pytest.fixture
def simulated(tmp_path, monkeypatch):
    """Like `counter`, but it builds nothing."""
    toy = SimulatedToy(tmp_path, monkeypatch)
    toy.write("benchmarks/suite.py", COUNTER_SUITE)
    return toy
