"""Stores an explanation with each confirmed step of a history."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from pixtrack.asvlink.builds import Builds
from pixtrack.errors import BuildError
from pixtrack.explain.explainer import BUDGET, Explainer, Timing
from pixtrack.model.case import Case
from pixtrack.model.step import Step, narrowest
from pixtrack.storage.ledger import Ledger
from pixtrack.vcs import git

_SHORTEST_SHARE = 3.0  # seconds. With less, starting the profilers would take most of it.


def explain_steps(
    builds: Builds,
    ledger: Ledger,
    cases: Sequence[Case],
    commits: Collection[str],
    budget: float,
    say: Callable[[str], None],
) -> None:
    """The steps at `commits` that have none yet, the worst first, in `budget` seconds for each commit.

    Those that it does not reach are left to the next run.
    """
    timed = {case.id: case for case in cases if case.timed}
    groups: dict[tuple[str, str], list[tuple[Step, Timing]]] = defaultdict(list)
    for step in narrowest(ledger.steps()):
        is_due = step.status == "confirmed" and step.commit in commits and step.case in timed
        if is_due and step.ratio and step.id not in ledger.explanations(step.commit):
            groups[step.previous, step.commit].append((step, Timing(step.before, step.ratio, step.low, step.high)))
    for (previous, commit), group in groups.items():
        if not git.find(builds.project.repo_dir, previous):
            continue
        say(f"Profiling {len(group)} confirmed at {git.commit(builds.project.repo_dir, commit)}")
        try:
            explainer = Explainer(builds.project, builds.side(previous), builds.side(commit), (previous, commit))
        except BuildError as error:
            say(str(error))
            continue
        deadline = time.monotonic() + budget
        for done, (step, timing) in enumerate(sorted(group, key=lambda each: -each[1].ratio)):
            left = deadline - time.monotonic()
            if done and left < _SHORTEST_SHARE / 2:
                say(f"The budget is spent, so {len(group) - done} of them will be profiled by the next run")
                break
            share = min(max(left / (len(group) - done), _SHORTEST_SHARE), left, BUDGET)
            ledger.add_explanation(step.id, explainer.explain(timed[step.case], timing, share))
