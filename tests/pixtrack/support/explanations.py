"""A made-up explanation."""

from dataclasses import replace

from pixtrack.model.explanation import Call, Explanation, Function


def explanation(**changes):
    """Of a case in which `parse` has grown by 1 ms."""
    functions = (
        Function("parse", "toy.py", 3, 0.001, 0.002, changed=True, error=2e-5, stands_out=True, callee="loads"),
        Function("render", "toy.py", 9, 0.003, 0.003, changed=False, error=5e-5, stands_out=False),
    )
    calls = (
        Call(None, "all threads", "", 0.004, 0.005),
        Call(0, "parse", "toy.py", 0.001, 0.002),
        Call(0, "render", "toy.py", 0.003, 0.003),
    )
    usual = Explanation("suite.time_work", {}, 1.25, 0.004, 0.005, functions, calls, ("py-spy",), 4000)
    return replace(usual, **changes)
