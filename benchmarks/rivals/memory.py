"""The memory that a contender takes, whoever allocates it, and in its worker processes too. Linux only."""

import ctypes
import importlib
import math
import pickle
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from .contest import Contest, library


class WithMemory(Contest):
    def track_memory(self, *params: Any) -> float:
        """In a fresh process: the peak of the proportional set size, less that before the first call."""
        if sys.platform != "linux":
            return math.nan
        request = pickle.dumps((type(self).__module__.rpartition(".")[2], type(self).__name__, params))
        command = [sys.executable, "-m", "benchmarks.rivals.memory"]
        return float(subprocess.check_output(command, input=request, cwd=Path(__file__).parents[2]))

    track_memory.unit = "bytes"


def peak_growth(contest: Contest, *params: Any) -> int:
    process = library("psutil").Process()

    def size() -> int:
        return sum(each.memory_full_info().pss for each in [process, *process.children()])

    def work() -> None:
        for _ in range(5):
            call()

    contest.prepare(*params[:-1])
    call, thread = getattr(contest, f"by_{params[-1]}")(), threading.Thread(target=work)
    ctypes.CDLL(None).malloc_trim(0)  # or what preparing left free would hide as much growth
    peak = before = size()
    thread.start()
    while thread.is_alive():
        peak = max(peak, size())
    return peak - before


if __name__ == "__main__":
    module, name, params = pickle.load(sys.stdin.buffer)
    print(peak_growth(getattr(importlib.import_module(f"benchmarks.rivals.{module}"), name)(), *params))
