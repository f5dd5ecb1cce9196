"""Decisions, on a pool whose machines answer at once."""

from types import SimpleNamespace

import pytest

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.store import Store
from pixtrack.cluster.coordinator import Coordinator, Lost, Machine
from pixtrack.cluster.tasks import Task
from pixtrack.errors import TrackerError
from pixtrack.history.measuring import Measurement, Recording
from pixtrack.history.recorder import Recorder
from pixtrack.model.context import Context
from pixtrack.paired.trial import Problem, Readings, Trial
from pixtrack.storage.ledger import METHOD, Anchor, Ledger
from tests.pixtrack.support.cases import case


class Pool:
    def __init__(self, answer=lambda machine, task: machine.name, **cpus):
        self.machines = [Machine(name, cpu, is_idle=True) for name, cpu in cpus.items()]
        self._answer, self._running = answer, []

    def start(self, machine, task):
        assert machine not in dict(self._running)
        self._running.append((machine, task))

    def wait(self):
        machine, task = self._running.pop(0)
        machine.is_idle = True
        return [(task, self._answer(machine, task))]


def task(*commits, **more):
    return Task(print, frozenset(commits), **more)


def test_work_goes_where_its_build_is():
    pool = Pool(a="x", b="x")
    tasks = [task("anchor", commit) for _ in range(3) for commit in ("1", "2", "3", "4")]
    assert len(list(Coordinator(pool, {}).run(tasks))) == 12
    assert sorted(commit for machine in pool.machines for commit in machine.built - {"anchor"}) == list("1234")


def test_a_task_keeps_to_its_model_of_cpu_or_always_to_the_same_other():
    tasks = [task("1", cpu=cpu) for cpu in ("zen", "sold") for _ in range(3)]
    ran = {(each.cpu, name) for each, name in Coordinator(Pool(a="zen", b="xeon"), {}).run(tasks)}
    assert ran == {("zen", "a"), ("sold", "b")}


def test_idle_machines_build_what_everyone_will_need():
    pool = Pool(a="x", b="x")
    list(Coordinator(pool, {}).run([task("base", "head")], everywhere=True))
    assert [machine.built for machine in pool.machines] == [{"base", "head"}] * 2


def test_a_task_that_kills_every_worker_is_given_up():
    with pytest.raises(TrackerError, match="3 workers were lost during one task, on a"):
        list(Coordinator(Pool(lambda machine, task: Lost(machine.name), a="x"), {}).run([task("1")]))


def test_a_series_is_flat_across_machines_even_if_its_first_commit_fails(archive):
    """The other commits then start at once, each as its own anchor. Only one may stay that."""
    broken, *commits = archive.commits(["1", "2", "3", "4"])

    def answer(machine, task):
        commit, seconds = task.work.keywords["commit"], {"fast": 1.0, "slow": 5.0}[machine.cpu]
        ((measured, anchors),) = task.work.keywords["anchors"].items()
        if commit == broken:
            measurement = Measurement(Trial(measured, head=Readings(problem=Problem(False, "raised"))))
        elif anchors:
            measurement = Measurement(Trial(measured, *[Readings([seconds] * 2)] * 2, [0, 0], [0, 0], 1), anchors[0])
        else:
            measurement = Measurement(
                Trial(measured, head=Readings([seconds]), cost=1), Anchor(measured.id, commit, seconds, METHOD)
            )
        return Recording([measurement], Context(machine.cpu, {}))

    project = Project.load(archive.root / "asv.conf.json")
    env = SimpleNamespace(name="env", python="3", requirements={}, env_vars={})
    store, ledger = Store(project, {"machine": "m"}, env), Ledger(archive.results, "m", "env")
    recorder = Recorder(project, Coordinator(Pool(answer, a="fast", b="slow", c="slow"), {}), store, ledger, 1)
    for batch in recorder.batches({commit: [case()] for commit in [broken, *commits]}):
        list(recorder.record(batch))
    assert len({store.results[commit][case().id].value for commit in commits}) == 1
    assert len({session.context.cpu for commit in commits for session in ledger.sessions(commit)}) == 1
