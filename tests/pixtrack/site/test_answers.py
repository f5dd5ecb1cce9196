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
    assert [sentence.replace("\N{MULTIPLICATION SIGN}", "x") for sentence in answer(Job("Alone", cases))] == [
        "`native` is fastest with layout `hwc`; the fastest tie with direction `forward` and layout `chw`; "
        "`whole` is fastest with direction `inverse` and layout `chw`.",
        "Against `whole`, `channels` is 3.13x to 4.00x faster with layout `hwc`; "
        "1.18x slower with direction `inverse` and layout `chw`; level with direction `forward` and layout `chw`.",
        "Against `whole`, `native` is 20.0x to 25.0x faster wherever both ran.",
        "`whole` takes longest for `inverse, hwc`: 3.40 ms, against 100 µs for `inverse, chw`.",
    ]
