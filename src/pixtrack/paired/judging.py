"""From what was measured of a case to a verdict. Pure functions."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pixtrack.model.case import worsening
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import stats
from pixtrack.paired.trial import Readings, Trial

EXACT_AFTER = 3  # A value that repeats in this many processes is taken to be exact.
_UNEXPLAINED_MEAN = math.log(1.15)
# Two builds differ a little in every case, by where their code and data lie, and no number of pairs averages that out.
# So a change has to be shown to exceed this share of the threshold, and not just zero.
_ALLOWANCE = 2 / 3
_FAR_BEYOND = 0.1  # the threshold. An estimate this high blocks a change, however wide its interval.


def middle(readings: Readings) -> float | None:
    return statistics.median(readings.values) if readings.values else None


def is_exact(trial: Trial) -> bool:
    """Whether a value needs no statistics: both sides agree, or each repeats itself, or one is not finite."""
    base, head = trial.base.values, trial.head.values
    if trial.case.timed or not head:
        return False
    repeats = len(head) >= EXACT_AFTER and len(set(base)) == len(set(head)) == 1
    return base == head or repeats or not all(map(math.isfinite, base + head))


def judge(trial: Trial, threshold: float, alpha: float) -> Judgement:
    """`threshold` is a fraction, 0.03 for 3%. It holds unless the case has its own."""
    threshold = trial.case.threshold_or(threshold)
    base, head = trial.base.problem or _not_a_number(trial.base), trial.head.problem or _not_a_number(trial.head)
    if trial.head.problem and not trial.head.problem.skipped:
        return Judgement(Verdict.FAILED, note=trial.head.problem.text)
    if not (base or head or trial.pairs):
        return Judgement(Verdict.INCONCLUSIVE, note="not measured", blocking=True)
    if head and base:
        return Judgement(Verdict.SKIPPED, note=_why(trial.head))
    if head and not trial.head.problem:  # A wrong answer often shows as an error of NaN, which must not pass as a skip.
        return Judgement(Verdict.FAILED, note="returned NaN")
    if head:
        return Judgement(Verdict.REMOVED, note=f"skipped on head: {_why(trial.head)}", blocking=True)
    if base:
        what = "fails" if trial.base.problem and not trial.base.problem.skipped else "skipped"
        return Judgement(Verdict.ADDED, note=f"{what} on base: {_why(trial.base)}")
    judgement = _judge_times(trial, threshold, alpha) if trial.case.timed else _judge_values(trial, threshold, alpha)
    is_far = (worsening(judgement.ratio, trial.case.higher_is_better) or 0) >= 1 + threshold + _FAR_BEYOND
    return replace(judgement, blocking=True) if is_far and judgement.verdict is Verdict.INCONCLUSIVE else judgement


def _why(readings: Readings) -> str:
    return readings.problem.text.rpartition("\n")[2] if readings.problem else "it returned NaN"


def _not_a_number(readings: Readings) -> bool:
    return any(map(math.isnan, readings.values))


def classify(shift: stats.Estimate, below: float, above: float) -> Verdict:
    """`below` and `above` bound the shifts that do not matter."""
    if shift.low > 0 and shift.center >= above:
        return Verdict.SLOWER
    if shift.high < 0 and shift.center <= below:
        return Verdict.FASTER
    return Verdict.UNCHANGED if below <= shift.low and shift.high <= above else Verdict.INCONCLUSIVE


@dataclass(frozen=True)
class _Evidence:
    """A verdict, and the interval that it rests on. An inconclusive one also has what the usual interval `leans` to."""

    verdict: Verdict
    shift: stats.Estimate
    leans: Verdict | None = None

    def blocks(self, worse: Verdict = Verdict.SLOWER) -> bool:
        """Whether it is undecided, and either seems worse or has too few pairs for any interval."""
        has_no_interval = not self.leans and math.isinf(self.shift.high)
        return self.verdict is Verdict.INCONCLUSIVE and (self.leans is worse or has_no_interval)


def _weigh(samples: Sequence[float], alpha: float, below: float, above: float) -> _Evidence:
    """An alarm needs the strict interval clear of zero, and the usual one clear of the allowance."""
    strict, usual = (stats.estimate(samples, rate) for rate in (alpha, stats.EQUIVALENCE_ALPHA))
    verdict = classify(strict, below, above)
    if verdict.is_change and (usual.low > _ALLOWANCE * above or usual.high < _ALLOWANCE * below):
        return _Evidence(verdict, strict)
    lenient = classify(usual, below, above)
    return _Evidence(Verdict.INCONCLUSIVE, strict, lenient) if lenient.is_change else _Evidence(lenient, usual)


def _judge_times(trial: Trial, threshold: float, alpha: float) -> Judgement:
    def in_ratios(verdict: Verdict, shift: stats.Estimate, note: str = "", blocking: bool = False) -> Judgement:
        ratio, low, high = (math.exp(x) if math.isfinite(x) else None for x in shift)
        return Judgement(verdict, ratio, low, high, note, blocking)

    margin = math.log1p(threshold)
    typical = _weigh(trial.typical, alpha, -margin, margin)
    mean = stats.estimate(trial.mean, alpha)
    if typical.verdict is not Verdict.SLOWER and mean.low > margin:
        return in_ratios(Verdict.SLOWER, mean, "in the mean: some calls are much slower than the typical one")
    if typical.verdict in (Verdict.UNCHANGED, Verdict.FASTER) and (
        min(trial.mean) > margin or statistics.fmean(trial.mean) > margin + _UNEXPLAINED_MEAN
    ):
        note = "in the mean: some calls or processes were much slower than the rest"
        return in_ratios(Verdict.INCONCLUSIVE, mean, note, blocking=min(trial.mean) > margin)
    return in_ratios(typical.verdict, typical.shift, blocking=typical.blocks())


def margins(base: float, threshold: float, tolerance: float) -> tuple[float, float]:
    """How far a value may fall and rise from `base` and still be the same."""
    size = abs(base) if math.isfinite(base) else 0
    return -max(size * threshold / (1 + threshold), tolerance), max(size * threshold, tolerance)


def _judge_values(trial: Trial, threshold: float, alpha: float) -> Judgement:
    base = statistics.median(trial.base.values)
    differences = [0 if a == b else b - a for a, b in zip(trial.base.values, trial.head.values, strict=True)]
    limits = margins(base, threshold, trial.case.tolerance)
    exact = stats.Estimate(*[differences[-1]] * 3)
    evidence = _Evidence(classify(exact, *limits), exact) if is_exact(trial) else _weigh(differences, alpha, *limits)
    verdict = evidence.verdict.opposite if trial.case.higher_is_better else evidence.verdict
    blocking = evidence.blocks(Verdict.FASTER if trial.case.higher_is_better else Verdict.SLOWER)
    if not 0 < base < math.inf:
        return Judgement(verdict, blocking=blocking)
    ratio, low, high = (1 + x / base if math.isfinite(x) else None for x in evidence.shift)
    return Judgement(verdict, ratio, low, high, blocking=blocking)
