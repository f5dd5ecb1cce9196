"""Made-up cases and timings."""

from pixtrack.model.case import cases_of


def case(kind="time", **more):
    timing = {"rounds": 2, "unit": "seconds"} if kind == "time" else {"unit": "unit"}
    return cases_of([{"name": "b", "params": [], "param_names": [], "version": "1", "type": kind} | timing | more])[0]


def as_turns(times):
    return [{"median": float(t), "mean": float(t)} for t in times]
