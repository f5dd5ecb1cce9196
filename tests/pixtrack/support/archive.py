"""Writes a git history and made-up asv results for it, so that a site can be published without measuring."""

import itertools
import json
import math
import os
import subprocess
from pathlib import Path

from tests.pixtrack.support import commands

DAY = 86400
FIRST_DAY = 1_700_000_000
COLUMNS = ["result", "params", "version", "started_at", "duration", "stats_ci_99_a", "stats_ci_99_b"]


class Archive:
    timeout = 90

    def __init__(self, root: Path, **config: object) -> None:
        self.root, self.html, self.results = root, root / "html", root / "results"
        self.benchmarks: dict[str, dict] = {}
        self.dates: dict[str, int] = {}
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.config = {"version": 1, "project": "sample", "repo": ".", "branches": ["main"]}
        self.config |= {"pythons": ["3.11"], "matrix": {"numpy": [""]}}
        self.configure(plugins=[".pixtrack.asv_plugin"], **config)

    def configure(self, **changes: object) -> None:
        self.config |= changes
        self.write(self.root / "asv.conf.json", self.config)

    def git(self, *arguments: str, input: bytes | None = None) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.root, input=input).decode()

    def commits(self, subjects: list[str], branch: str = "main", parent: str | None = None) -> list[str]:
        """One a day. Returns their hashes, oldest first."""
        stream = b""
        dates = [FIRST_DAY + DAY * (len(self.dates) + number) for number in range(len(subjects))]
        for subject, date in zip(subjects, dates, strict=True):
            stream += (
                f"commit refs/heads/{branch}\ncommitter Test Author <test@example.invalid> {date} +0000\n".encode()
            )
            stream += b"data %d\n%s\n" % (len(subject.encode()), subject.encode())
            stream += f"from {parent}\n".encode() if parent and date == dates[0] else b""
        self.git("fast-import", "--quiet", input=stream)
        hashes = self.git("rev-list", "--reverse", f"--max-count={len(subjects)}", branch).split()
        self.dates |= zip(hashes, dates, strict=True)
        return hashes

    def benchmark(self, name: str, params: dict[str, list] | None = None, **attributes: str) -> None:
        is_time = name.rpartition(".")[2].startswith("time_")
        self.benchmarks[name] = {
            "name": name,
            "type": "time" if is_time else "track",
            "unit": "seconds" if is_time else "unit",
            "version": "1",
            "code": f"def {name.rpartition('.')[2]}(): pass",
            "param_names": list(params or {}),
            "params": [[repr(value) for value in values] for values in (params or {}).values()],
        } | attributes
        self.write(self.results / "benchmarks.json", self.benchmarks | {"version": 2})

    def cases(self, name: str) -> list[tuple[str, ...]]:
        return list(itertools.product(*self.benchmarks[name]["params"]))

    def result(self, commit: str, values: dict, machine: str = "box", numpy: str = "") -> Path:
        """`values` gives each benchmark's list of values: None for a failure, NaN for a skipped case."""
        described = {"machine": machine, "os": "Linux 6.1", "cpu": "Test CPU", "arch": "x86_64"}
        self.write(self.results / machine / "machine.json", described | {"version": 1})
        rows = {}
        for name, cases in values.items():
            rows[name] = [cases, self.benchmarks[name]["params"], "1", self.dates[commit] * 1000, 1]
            if cases and self.benchmarks[name]["type"] == "time":
                rows[name] += [
                    [float(f"{each * factor:.5g}") if each and math.isfinite(each) else None for each in cases]
                    for factor in (0.98, 1.02)
                ]
        env = f"virtualenv-py3.11-numpy{numpy}"
        path = self.results / machine / f"{commit[:8]}-{env}.json"
        document = {"version": 2, "commit_hash": commit, "env_name": env, "date": self.dates[commit] * 1000}
        document |= {"params": described | {"python": "3.11", "numpy": numpy}, "python": "3.11"}
        self.write(path, document | {"requirements": {"numpy": numpy}, "result_columns": COLUMNS, "results": rows})
        return path

    def write(self, path: Path, document: object) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document), encoding="utf-8")

    def run(self, module: str, *arguments: str, code: int = 0) -> str:
        """Returns all that the command printed."""
        return commands.run(module, arguments, self.root, os.environ, code, self.timeout)

    def publish(self, module: str = "asv", *arguments: str, code: int = 0) -> str:
        return self.run(module, "publish", *arguments, code=code)

    def changes(self) -> list[dict]:
        return json.loads((self.html / "changes.json").read_text())["changes"]
