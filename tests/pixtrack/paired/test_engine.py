"""The paired workers, on real benchmark classes."""

import os
import platform
import sys
import tracemalloc

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity and /proc")
glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is evened out")


def test_setup_runs_before_every_call_and_is_not_timed(measure):
    trial = measure("""
        class Once:
            now = 0
            def timer(self): return self.now
            def setup(self):
                self.now += 1000
                self.items = [7]
            def time_pop(self):
                self.now += self.items.pop()
    """)["Once.time_pop"]
    assert trial.head.values == [7]


def test_short_calls_are_batched_on_the_benchmarks_own_timer(measure):
    trial = measure("""
        ticks = 0
        def time_tick():
            global ticks
            ticks += 1
        def clock():
            global ticks
            ticks += 1
            return ticks
        time_tick.timer = clock
    """)["time_tick"]
    assert 1 < trial.head.values[0] < 1.2  # One reading of the clock is spread over many calls.


@linux
def test_the_sides_alternate_on_one_cpu_in_fresh_processes(measure, tmp_path):
    source = """
        import os, time
        def time_logged():
            with open(os.environ["LOG"], "a") as log:
                print(os.environ["SIDE"], os.getppid(), *os.sched_getaffinity(0), file=log)
            time.sleep(0.006)  # A shorter call is made again if it was disturbed.
    """
    measure(source, rounds=2)
    calls = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert len({parent for _, parent, *_ in calls}) == 4
    sides, _, cpus = zip(*calls[-4:], strict=True)
    assert sides in [("base", "head") * 2, ("head", "base") * 2]
    assert len(set(cpus)) == 1


@linux
def test_a_threaded_case_keeps_its_cpus_and_rests_while_the_other_side_runs(measure, tmp_path):
    trial = measure(f"""
        import os, pathlib, threading
        def time_threads():
            assert len(os.sched_getaffinity(0)) == {len(os.sched_getaffinity(0))}
            worker = threading.Thread(target=sum, args=[range(200_000)])
            worker.start()
            worker.join()
            log = pathlib.Path(os.environ["LOG"])
            for mark in log.parent.glob("*.pid"):
                if mark.stem != str(os.getpid()):
                    state = pathlib.Path("/proc", mark.stem, "stat").read_text().rpartition(")")[2].split()[0]
                    log.with_name("state-" + state).touch()
            log.with_name(f"{{os.getpid()}}.pid").touch()
    """)["time_threads"]
    assert trial.head.threads >= 2
    assert (tmp_path / "state-T").exists()


@pytest.mark.parametrize("launch_method", [None, "forkserver", "spawn"])
def test_cases_do_not_see_each_others_state(measure, launch_method):
    source = """
        seen = []
        def track_seen(n):
            seen.append(n)
            return len(seen)
        track_seen.params = [1, 2, 3]
    """
    assert [trial.head.values for trial in measure(source, launch_method=launch_method).values()] == [[1]] * 3


@glibc
def test_a_fresh_buffer_is_charged_for_its_pages(measure):
    source = """
        import os, resource
        kept = bytearray(40 << 20)
        def time_fill():
            buffer = kept if os.environ["SIDE"] == "base" else bytearray(len(kept))
            buffer[::4096] = bytes(len(kept) // 4096)
        time_fill.timer = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    """
    trial = measure(source)["time_fill"]
    assert trial.base.values[0] < 5 < 19 < trial.head.values[0]  # 20 faults, even with huge pages


@glibc
def test_large_blocks_lie_alike_on_both_sides(measure, tmp_path):
    source = """
        import ctypes, mmap, os
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_size_t
        blocks = [mmap.mmap(-1, size) for size in (1 << 20, 41 << 20, 3 << 12) if os.environ["SIDE"] == "head"]
        del blocks[1:2]
        class Data:
            address = None
            def setup(self):
                if not self.address:
                    self.address = libc.malloc(40 << 20)
                    with open(os.environ["LOG"], "a") as log:
                        print(self.address % (1 << 20), file=log)
            def time_nothing(self): pass
    """
    measure(source, launch_method="spawn")
    base, head = (tmp_path / "log").read_text().split()
    assert base == head


@glibc
def test_the_holes_that_imports_leave_in_the_heap_do_not_move_a_cases_data(measure, tmp_path):
    source = """
        import ctypes, os
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_size_t
        sizes = range(24, 1000, 16)
        for block in [libc.malloc(size) for size in sizes for _ in range(7)]:
            if os.environ["SIDE"] == "head":
                libc.free(ctypes.c_void_p(block))
        class Data:
            distance = None
            def setup(self):
                if not self.distance:
                    first, *_, last = map(libc.malloc, [100_000, *sizes, 100_000])
                    self.distance = last - first
                    with open(os.environ["LOG"], "a") as log:
                        print(self.distance, file=log)
            def time_nothing(self): pass
    """
    measure(source)
    base, head = (tmp_path / "log").read_text().split()
    assert base == head


def test_the_sides_import_what_they_share_in_one_order(measure, tmp_path):
    source = """
        import os, sys
        names = ["colorsys", "sched"] if os.environ["SIDE"] == "base" else ["sched", "netrc", "colorsys"]
        def track_imports():
            with open(os.environ["LOG"] + os.environ["SIDE"], "w") as log:
                print(*(name for name in sys.modules if name in ("colorsys", "sched", "netrc")), file=log)
            return len(list(map(__import__, names)))
    """
    measure(source, rounds=2)
    base, head = ((tmp_path / f"log{side}").read_text().split() for side in ("base", "head"))
    assert (base, head) == (["colorsys", "sched"], ["colorsys", "sched", "netrc"])


def test_setup_cache_runs_once_for_each_side(measure, tmp_path):
    source = """
        import os, pathlib
        class Cached:
            params = [10]
            def setup_cache(self):
                with open(os.environ["LOG"], "a") as log:
                    print(os.environ["SIDE"], file=log)
                pathlib.Path("file").write_text("300")
                return 2
            def track_sum(self, cache, n):
                return cache + n + int(pathlib.Path("file").read_text())
    """
    assert measure(source, rounds=2)["Cached.track_sum(10)"].head.values == [312, 312]
    assert sorted((tmp_path / "log").read_text().split()) == ["base", "head"]


def test_asvs_other_kinds_of_benchmark(measure):
    trials = measure("""
        import os
        SIZE = 10**8 if os.environ["SIDE"] == "head" else 1
        def peakmem_fill(): b"x" * SIZE
        def mem_list(): return [0] * 1000
        def timeraw_sleep(): return "import time; time.sleep(0.01)"
    """)
    assert trials["peakmem_fill"].head.values[0] - trials["peakmem_fill"].base.values[0] == pytest.approx(1e8, rel=0.1)
    assert trials["mem_list"].head.values[0] == pytest.approx(8000, rel=0.1)
    assert trials["timeraw_sleep"].head.values[0] >= 0.01


def test_the_workers_modules_do_not_hide_a_projects_own(measure):
    source = """
        import sys
        def track_hidden(): return len({"lazy", "heap", "case_keys"} & sys.modules.keys())
    """
    assert measure(source)["track_hidden"].head.values == [0]


def test_a_benchmark_can_spawn_processes(measure):
    source = """
        import concurrent.futures, multiprocessing
        def track_spawned():
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                return pool.submit(abs, -3).result()
    """
    assert measure(source)["track_spawned"].head.values == [3]


def test_skips_and_failures_are_told_apart(measure):
    source = """
        import sys
        from asv_runner.benchmarks.mark import SkipNotImplemented, skip_for_params
        def time_skips(): raise SkipNotImplemented("later")
        @skip_for_params([(1,)])
        def track_listed(n): return n
        track_listed.params = [1]
        def track_none(): pass
        def time_exits(): sys.exit(0)
    """
    skipped = {name: trial.head.problem.skipped for name, trial in measure(source, problems=True).items()}
    assert skipped == {"time_skips": True, "track_listed(1)": True, "track_none": False, "time_exits": False}


def test_only_the_end_of_what_a_benchmark_prints_is_kept(measure):
    source = """
        import os, stat
        def track_chatty():
            assert stat.S_ISFIFO(os.fstat(1).st_mode)  # so nothing is on the disk
            for _ in range(500): os.write(1, b"x" * 99_999 + b"\\n")
            os.write(2, b"last words")
            os._exit(3)
    """
    tracemalloc.start()
    try:
        problem = measure(source, problems=True)["track_chatty"].head.problem
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert problem.text.startswith("exited with status 3")
    assert problem.text.endswith("last words")
    assert peak < 10 << 20
