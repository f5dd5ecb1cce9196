"""How evenly `--shard` splits a suite, on HEAD against itself. Run it in the project, after `pixtrack run`.

    python -m benchmarks.tracker.shard_balance

Every case is timed once, and the times are added up by each kind of split. So a split is judged by other timings than
the stored ones that it was made from.
"""

import argparse
import collections
import time
from collections.abc import Sequence
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.config import find_config
from pixtrack.asvlink.project import Project
from pixtrack.gate.candidates import builds_for
from pixtrack.model.case import Case, cases_of
from pixtrack.paired import discovery
from pixtrack.paired.engine import Rounds
from pixtrack.paired.trial import Trial
from pixtrack.shards import split
from pixtrack.storage.ledger import stored_costs
from pixtrack.vcs import git

PAIRS = 12  # of a timed case. A returned value gets one.


def show(label: str, seconds: Sequence[float]) -> None:
    print(f"{label}: {', '.join(f'{each:.1f}' for each in seconds)} s; {max(seconds) / min(seconds):.2f}x")


def time_cases(project: Project) -> dict[Case, float]:
    spent: dict[Case, float] = collections.defaultdict(float)
    starts: list[tuple[Case, float]] = []

    with locked_build_dir(project) as folder:
        side = builds_for(project, [], folder).side(git.commit(project.repo_dir, "HEAD").hash)
        trials = list(map(Trial, cases_of(discovery.benchmarks(side))))
        with Rounds(side, side, lambda visit: starts.append((visit.trial.case, time.monotonic()))) as rounds:
            rounds.add_pairs(trials)
            for _ in range(PAIRS - 1):
                rounds.add_pairs([trial for trial in trials if trial.case.timed and not trial.stopped])
        ends = [*(start for _, start in starts[1:]), time.monotonic()]
    for (case, start), end in zip(starts, ends, strict=True):
        spent[case] += end - start
    return spent


def compare_splits(count: int) -> None:
    project = Project.load(find_config(Path.cwd()))
    spent, stored = time_cases(project), stored_costs(project.results_dir)
    print(f"{len(spent)} cases, {sum(case.id in stored for case in spent)} with a stored cost")
    for command in "gate", "run":
        for label, costs in ("stored costs", stored), ("no costs", {}):
            shards = split(list(spent), count, costs, whole_benchmarks=command == "run")
            totals = [sum(spent[case] for case in spent if shards[case] == index + 1) for index in range(count)]
            show(f"{command}, {label}", totals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shards", type=int, default=4)
    compare_splits(parser.parse_args().shards)


if __name__ == "__main__":
    main()
