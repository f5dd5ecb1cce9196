"""A toy whose commands run in this process, with no builds and no workers, for the tests of what a history decides."""

import contextlib
import io
import math
import random
import sys
import types
from pathlib import Path

from pixtrack.cli import main
from pixtrack.errors import BuildError
from pixtrack.model.explanation import Explanation
from pixtrack.model.side import Side
from pixtrack.paired.trial import Problem, Readings, Trial
from tests.pixtrack.support.toy import Toy

_DESCRIBED = {"params": [], "param_names": [], "version": "1"}
_KINDS = {"time": {"type": "time", "unit": "seconds", "rounds": 2}, "track": {"type": "track", "unit": "unit"}}


class SimulatedToy(Toy):
    """Its benchmarks take no parameters. A time is what the benchmark's `timer` says, with a relative `noise`."""

    def __init__(self, folder, monkeypatch):
        super().__init__(folder, folder / "env")
        self.noise, self.random = 0, random.Random(0)
        self.pairs = []  # the head's commit, for each pair so far
        self._libraries = {}
        monkeypatch.chdir(self.root)
        monkeypatch.setenv("HOME", self.environ["HOME"])
        for target, stand_in in {
            "pixtrack.cluster.tasks.Builds": self._builds,
            "pixtrack.paired.discovery.benchmarks": self._benchmarks,
            "pixtrack.paired.discovery.packages": lambda side: {"python": "3"},
            "pixtrack.paired.compare.Rounds": self._rounds,
            "pixtrack.history.measuring.Rounds": self._rounds,
            "pixtrack.explain.explainer.Explainer.explain": lambda _, case, *more: Explanation(case.name, {}),
        }.items():
            monkeypatch.setattr(target, stand_in)

    def run(self, module, *arguments, code=0):
        assert module == "pixtrack"
        with contextlib.redirect_stdout(output := io.StringIO()), contextlib.redirect_stderr(output):
            returned = main(list(map(str, arguments)))
        assert returned == code, output.getvalue()
        return output.getvalue()

    def _builds(self, project, env, folder, say, upgrade):
        def side(commit):
            if commit not in self._libraries:
                try:
                    self._libraries[commit] = compile(self.git("show", f"{commit}:toy.py"), "toy.py", "exec")
                except SyntaxError as error:
                    raise BuildError(f"could not build {commit[:8]}") from error
            return Side(Path(commit), {}, project.benchmark_dir, folder, None, 60)

        return types.SimpleNamespace(project=project, env=env, side=side)

    def _suite(self, side):
        sys.modules["toy"], suite = types.ModuleType("toy"), {}
        try:
            exec(self._libraries[side.python.name], vars(sys.modules["toy"]))
            exec((side.suite / "suite.py").read_text(), suite)
        finally:
            del sys.modules["toy"]
        return {
            f"suite.{name}": each for name, each in suite.items() if name.partition("_")[0] in _KINDS.keys() - {name}
        }

    def _benchmarks(self, side, *more, **options):
        return [
            _DESCRIBED
            | _KINDS[each.__name__.partition("_")[0]]
            | {"name": name, "code": "", "higher_is_better": hasattr(each, "higher_is_better")}
            for name, each in self._suite(side).items()
        ]

    def _readings(self, side, case):
        try:
            benchmark = self._suite(side)[case.name]
            value = benchmark()
            return Readings([benchmark.timer() if case.timed else float(value)])
        except Exception as error:
            return Readings(problem=Problem(False, repr(error)))

    def _rounds(self, base, head, *more):
        def add_pairs(trials, **options):
            for trial in trials:
                self.pairs.append(head.python.name)
                pair = Trial(
                    trial.case, *(self._readings(side, trial.case) if side else Readings() for side in (base, head))
                )
                if base and trial.case.timed and not pair.stopped:
                    pair.head.values[0] *= math.exp(self.random.gauss(0, self.noise))
                    pair.add_ratios(*[math.log(pair.head.values[0] / pair.base.values[0])] * 2)
                trial.absorb(pair)

        return contextlib.nullcontext(types.SimpleNamespace(add_pairs=add_pairs))
