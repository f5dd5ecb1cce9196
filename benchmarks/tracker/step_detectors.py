"""Scores the site's step detector on made-up histories, beside asv's and those of ruptures.

python -m benchmarks.tracker.step_detectors [--histories 100]
"""

import argparse
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import ruptures
from asv.step_detect import detect_steps
from numpy.typing import NDArray

from pixtrack.history import levels
from pixtrack.model.case import CaseId
from pixtrack.model.curve import Curve, CurvePoint
from pixtrack.model.step import Step

COMMITS, STEPS, SHORTEST_LEVEL = 160, 4, 5
SIZES = [1.07, 1.09, 1.17, 1.25, 1.44, 3]  # each up or down
THRESHOLD, NEAR = 0.05, 2  # a step counts as found within NEAR commits of its own
PENALTIES = [1, 2, 3, 5, 8, 13]
CASE = CaseId("planted", (), "")

Detector = Callable[[Curve], list[Step]]


def lasting(rng: np.random.Generator) -> NDArray:
    """Half of each commit's error carries over to the next."""
    return np.convolve(rng.normal(0, 0.02 * math.sqrt(0.75), COMMITS + 20), 0.5 ** np.arange(21), "valid")


NOISES: dict[str, Callable[[np.random.Generator], NDArray]] = {
    "1%": lambda rng: rng.normal(0, 0.01, COMMITS),
    "2%, with spikes": lambda rng: (
        rng.normal(0, 0.02, COMMITS) + (rng.random(COMMITS) < 0.05) * rng.uniform(0.1, 0.5, COMMITS)
    ),
    "2%, lasting": lasting,
    "3%, heavy tails": lambda rng: 0.03 * rng.standard_t(3, COMMITS),
    "4%, then 1%": lambda rng: rng.normal(0, np.where(np.arange(COMMITS) < COMMITS / 3, 0.04, 0.01)),
}


class History(NamedTuple):
    curve: Curve
    planted: dict[int, float]  # each step's ratio, by commit


class Score(NamedTuple):
    found: int
    false: int

    @property
    def net(self) -> int:
        return self.found - self.false


def history(rng: np.random.Generator, noise: str) -> History:
    """Stored intervals differ severalfold from commit to commit, as they do in asv's results."""
    spare = np.sort(rng.integers(0, COMMITS - (STEPS + 1) * SHORTEST_LEVEL, STEPS))
    planted = {int(at) + SHORTEST_LEVEL * n: rng.choice(SIZES) ** rng.choice([-1, 1]) for n, at in enumerate(spare, 1)}
    values = np.cumprod([planted.get(at, 1) for at in range(COMMITS)]) * np.exp(NOISES[noise](rng))
    errors = rng.lognormal(math.log(0.005), 0.8, COMMITS)
    return History([CurvePoint(at, str(at), values[at], errors[at]) for at in range(COMMITS)], planted)


def steps_at(curve: Curve, starts: list[int]) -> list[Step]:
    """Every rival gets our threshold, and is spared its spikes of one commit."""
    fitted = [level for level in levels.levels_from(curve, starts) if level.stop - level.start > 1]
    return list(levels.steps_between(CASE, curve, fitted, THRESHOLD, 0))


def by_asv(curve: Curve) -> list[Step]:
    pieces = detect_steps([point.value for point in curve], [1 / (point.error * point.value) for point in curve])
    return steps_at(curve, [start for start, *_ in pieces])


def by_ruptures(curve: Curve, kernel: str, penalty: float) -> list[Step]:
    """Exact search (PELT) on logarithms, in units of their noise. The Gaussian kernel caps an outlier's cost."""
    logs = np.log([point.value for point in curve])
    signal = logs / (1.4826 * np.median(abs(np.diff(logs))) / math.sqrt(2))
    gamma = 0.05
    search = ruptures.KernelCPD(kernel, params={"gamma": gamma} if kernel == "rbf" else None).fit(signal)
    stops = search.predict(pen=penalty * math.log(len(curve)) * (2 * gamma if kernel == "rbf" else 1))
    return steps_at(curve, [0, *stops[:-1]])


def by_pixtrack(curve: Curve) -> list[Step]:
    return levels.fitted_steps(CASE, curve, THRESHOLD, 0)


def score(detector: Detector, histories: list[History]) -> Score:
    found = false = 0
    for curve, planted in histories:
        unfound = dict(planted)
        for step in detector(curve):
            near = range(int(step.commit) - NEAR, int(step.commit) + NEAR + 1)
            hit = next((at for at in near if at in unfound and (unfound[at] > 1) == (step.after > step.before)), None)
            found, false = found + (hit is not None), false + (hit is None)
            unfound.pop(hit, None)
    return Score(found, false)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=100, help="for each kind of noise")
    parser.add_argument("--seed", type=int, default=1, help="pixtrack's constants were chosen on seed 0")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    histories = {noise: [history(rng, noise) for _ in range(args.histories)] for noise in NOISES}
    everything = [each for some in histories.values() for each in some]
    detectors: dict[str, Detector] = {"pixtrack": by_pixtrack, "asv": by_asv}
    for kernel in "linear", "rbf":  # each with the penalty that does best on these very histories
        tried = (functools.partial(by_ruptures, kernel=kernel, penalty=penalty) for penalty in PENALTIES)
        best = max(tried, key=lambda detector: score(detector, everything).net)
        detectors[f"ruptures, {kernel}, penalty {best.keywords['penalty']}"] = best
    print(f"Steps found and false ones, of {STEPS * args.histories} planted for each kind of noise")
    print(f"| Noise | {' | '.join(detectors)} |")
    for noise, some in histories.items():
        print(f"| {noise} |", *("{}, {} |".format(*score(detector, some)) for detector in detectors.values()))


if __name__ == "__main__":
    main()
