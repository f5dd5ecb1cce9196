from pixtrack.model.standings import Job, Standing
from pixtrack.site.answers import answer
from tests.pixtrack.support.chronicle import entry


def test_an_answer_names_the_parameter_that_decides():
    def case(direction, layout, unit, **ratios):
        entries = [entry(name, ratio, unit=unit) for name, ratio in {"whole": 1, **ratios, "floor": 0.01}.items()]
        return Standing("study.Alone.time_call", {"direction": direction, "layout": layout}, "whole", entries, {})

    cases = [
        case("forward", "hwc", 3e-3, channels=0.25, native=0.05),
        case("forward", "chw", 1.4e-4, channels=1.06),
        case("inverse", "hwc", 3.4e-3, channels=0.32, native=0.04),
        case("inverse", "chw", 1e-4, channels=1.18),
    ]
    assert answer(Job("Alone", cases)) == [
        "`native` is fastest for layout `hwc`; the fastest tie for direction `forward` and layout `chw`; "
        "`whole` is fastest for direction `inverse` and layout `chw`.",
        "Against `whole`, `channels` is faster for layout `hwc` (0.25x to 0.32x the time); slower for direction "
        "`inverse` and layout `chw` (1.18x the time); level for direction `forward` and layout `chw`.",
        "Against `whole`, `native` is faster wherever both ran (0.04x to 0.05x the time).",
        "`whole` takes longest for `inverse, hwc`: 3.40 ms, against 100 µs for `inverse, chw`.",
    ]


def test_a_study_of_forms_opens_with_each_form_against_its_own_librarys():
    ratios = {"numpy_whole": 1, "numpy_channels": 0.5, "numpy_other": 2, "torch_whole": 0.2, "torch_channels": 0.6}
    entries = [entry(name, ratio) for name, ratio in (ratios | {"ours": 0.1}).items()]
    assert answer(Job("Alone", [Standing("study.Alone.time_call", {}, "numpy_whole", entries, {})])) == [
        "Against `numpy_whole`, `numpy_channels` is faster (0.50x the time).",
        "Against `torch_whole`, `torch_channels` is slower (3.00x the time).",
        "Against `numpy_whole`, `numpy_other` is slower (2.00x the time).",
        "Against `numpy_whole`, `ours` is faster (0.10x the time).",
        "`ours` is fastest.",
    ]
