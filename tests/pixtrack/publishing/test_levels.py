from pixtrack.model.fit import Level
from pixtrack.publishing import levels


def test_a_spike_is_no_step():
    fit = [Level("a", "e", 1, 0), Level("f", "f", 2, 0), Level("g", "j", 1.01, 0), Level("k", "k", 2, 0)]
    assert levels.between(fit, 0.05, 0) == [(fit[2], fit[3])]
