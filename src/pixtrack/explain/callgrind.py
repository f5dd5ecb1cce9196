"""Counts the instructions of a call with valgrind's callgrind."""

import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.explain.recording import SideFailedError, allow_profilers, ask
from pixtrack.explain.samples import ProfilerError
from pixtrack.model.case import Case
from pixtrack.model.explanation import Instructions
from pixtrack.model.side import Side
from pixtrack.paired.engine import Rounds, Running
from pixtrack.paired.trial import Trial

_BATCHES = 3
_SLOWDOWN = 100  # the most that valgrind is expected to cost


def require() -> None:
    if not shutil.which("valgrind") or not shutil.which("vgdb"):
        raise TrackerError("--instructions needs valgrind. Install it (Debian, Ubuntu: apt install valgrind)")


def count(base: Side, head: Side, case: Case) -> Instructions:
    """Imports and setup run with the counting off, which makes them several times faster."""
    counts: dict[str, float] = {}
    with tempfile.TemporaryDirectory(dir=head.scratch) as name:
        folder = Path(name)

        def after_turns(processes: Mapping[str, Running]) -> None:
            counts.update({side: _count(process, folder) for side, process in processes.items()})

        timeout = _SLOWDOWN * (case.benchmark.get("timeout") or head.timeout)
        trial = Trial(replace(case, benchmark={**case.benchmark, "timeout": timeout}))
        sides = _under_callgrind(base, folder, "base"), _under_callgrind(head, folder, "head")
        try:
            with Rounds(*sides, lambda trial: None, after_turns=after_turns) as rounds:
                rounds.add_pairs([trial])
        except SideFailedError as error:
            raise ProfilerError(f"the benchmark failed under valgrind: {error}") from None
    if problem := trial.base.problem or trial.head.problem:
        last_line = problem.text.strip().rpartition("\n")[2]
        raise ProfilerError(f"the benchmark failed under valgrind: {last_line}")
    if not counts:
        raise ProfilerError("the benchmark cannot be called repeatedly under valgrind")
    return Instructions(**counts)


def _under_callgrind(side: Side, folder: Path, name: str) -> Side:
    """Both sides get one hash seed, or their dictionaries would collide differently."""
    command = ["valgrind", "--tool=callgrind", "--quiet", "--instr-atstart=no", "--dump-before=getpgrp"]
    command += [f"--callgrind-out-file={str(folder).replace('%', '%%')}/%p.out", f"--vgdb-prefix={folder}/vgdb"]
    command += ["--trace-children=yes", "--trace-children-skip=*"]  # Or vgdb cannot reach a forked process.
    script = folder / name
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*command, str(side.python)])} "$@"\n', encoding="utf-8")
    script.chmod(0o755)
    return replace(side, python=script, environ={"PYTHONHASHSEED": "0"} | side.environ | {"DEBUGINFOD_URLS": ""})


def _count(process: Running, folder: Path) -> float:
    pid = allow_profilers(process)
    command = ["vgdb", f"--vgdb-prefix={folder}/vgdb", f"--pid={pid}", "--max-invoke-ms=0", "instrumentation", "on"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace") as switch:
        try:
            while switch.poll() is None:  # valgrind looks for a command only while its program runs.
                ask(process, "repeat", seconds=0.02, sample=False)
            if switch.returncode:
                raise ProfilerError(f"vgdb could not reach valgrind: {switch.communicate()[1].strip()}")
        finally:
            switch.kill()
    number: int = ask(process, "mark", batches=_BATCHES)["number"]
    # Each batch has two dumps: of its setup, and of its calls.
    dumps = (folder / f"{pid}.out.{2 * batch}" for batch in range(1, _BATCHES + 1))
    return statistics.median(map(_total, dumps)) / number


def _total(dump: Path) -> int:
    found = dump.exists() and re.search(rb"^totals: ([1-9]\d*)", dump.read_bytes(), re.MULTILINE)
    if not found:
        raise ProfilerError("callgrind wrote no counts")
    return int(found[1])
