"""Stores an explanation with each confirmed step of a history."""

import functools
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from pixtrack.asvlink.project import Project
from pixtrack.cluster.tasks import Host, Machines, Task
from pixtrack.errors import BuildError
from pixtrack.explain.explainer import BUDGET, Explainer, Timing
from pixtrack.model.case import Case
from pixtrack.model.explanation import Explanation
from pixtrack.model.step import Step, StepId, narrowest
from pixtrack.storage.ledger import Ledger
from pixtrack.vcs import git

_SHORTEST_SHARE = 3.0  # seconds. With less, starting the profilers would take most of it.


def explain_steps(
    project: Project,
    machines: Machines,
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
        is_due = step.status == "confirmed" and not step.package and step.commit in commits and step.case in timed
        if is_due and step.ratio and step.id not in ledger.explanations(step.commit):
            groups[step.previous, step.commit].append((step, Timing(step.before, step.ratio, step.low, step.high)))
    tasks = []
    for (previous, commit), group in groups.items():
        if git.find(project.repo_dir, previous):
            say(f"Profiling {len(group)} confirmed at {git.commit(project.repo_dir, commit)}")
            due = [(step, timed[step.case], timing) for step, timing in sorted(group, key=lambda each: -each[1].ratio)]
            work = functools.partial(_explain, commits=(previous, commit), due=due, budget=budget)
            tasks.append(Task(work, frozenset([previous, commit])))
    for _, (explained, remark) in machines.run(tasks):
        for step_id, explanation in explained.items():
            ledger.add_explanation(step_id, explanation)
        if remark:
            say(remark)


def _explain(
    host: Host, commits: tuple[str, str], due: list[tuple[Step, Case, Timing]], budget: float
) -> tuple[dict[StepId, Explanation], str]:
    """With the reason, if it did not get to all of them."""
    explained: dict[StepId, Explanation] = {}
    try:
        explainer = Explainer(host.project, host.builds.side(commits[0]), host.builds.side(commits[1]), commits)
    except BuildError as error:
        return explained, str(error)
    deadline = time.monotonic() + budget
    for done, (step, case, timing) in enumerate(due):
        left = deadline - time.monotonic()
        if done and left < _SHORTEST_SHARE / 2:
            return explained, f"The budget is spent, so {len(due) - done} of them will be profiled by the next run"
        share = min(max(left / (len(due) - done), _SHORTEST_SHARE), left, BUDGET)
        explained[step.id] = explainer.explain(case, timing, share)
    return explained, ""
