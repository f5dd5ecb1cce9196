import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pixprep
from tests.pixprep.support import assert_same, random_pixels, reference, run_python

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's process tables")


def test_the_extension_is_built_and_the_best_path_is_the_default():
    result = run_python("import pixprep; i = pixprep.info(); print(i['isa'], i['available_isas'][-1])")
    chosen, best = result.stdout.split()
    assert chosen == best != "reference"


@pytest.mark.parametrize("isa", pixprep.info()["available_isas"])
def test_a_path_can_be_forced(isa):
    result = run_python("import pixprep; print(pixprep.info()['isa'])", PIXPREP_ISA=isa)
    assert (result.stdout.strip(), result.stderr) == (isa, "")


@pytest.mark.parametrize(("name", "value"), [("PIXPREP_ISA", "avx9"), ("PIXPREP_NUM_THREADS", "many")])
def test_a_bad_setting_is_named(name, value):
    assert re.search(f"ValueError: {name}.*{value}", run_python("import pixprep", **{name: value}).stderr)


def test_without_the_extension_numpy_serves_with_one_warning():
    result = run_python("""
        import sys
        sys.modules["pixprep._core"] = None
        import numpy as np, pixprep
        for _ in range(2):
            print(pixprep.info()["isa"], pixprep.to_tensor(np.full((1, 1), 255, np.uint8)).item())
    """)
    assert result.stdout == "reference 1.0\n" * 2
    assert result.stderr.count("extension is missing") == 1


def test_import_loads_only_numpy():
    result = run_python("""
        import sys, pixprep
        print(pixprep.transforms.Augment(224))
        print({"PIL", "torch", "tensorflow", "asv", "pixtrack", "scipy"} & set(sys.modules))
    """)
    assert result.stdout == "Augment(size=224)\nset()\n", result.stderr


def test_a_torch_that_is_too_old_is_named():
    result = run_python("""
        import sys, types, numpy as np, pixprep
        torch = sys.modules["torch"] = types.SimpleNamespace(__version__="2.3.1+cpu", Tensor=type("Tensor", (), {}))
        sys.modules["torch.utils"] = types.SimpleNamespace(_pytree=None)
        for image, device in (torch.Tensor(), None), (np.zeros((2, 2), np.uint8), "cpu"):
            try:
                pixprep.to_tensor(image, device=device)
            except (ImportError, ValueError) as error:
                print(error)
    """)
    assert result.stdout.count("needs torch 2.4 or later, but torch 2.3.1+cpu is installed") == 2, result.stderr


@pytest.mark.parametrize(("count", "error"), [(0, ValueError), (10**6, ValueError), (1.5, TypeError)])
def test_a_bad_thread_count_is_refused(count, error):
    with pytest.raises(error, match="number of threads"):
        pixprep.set_num_threads(count)


@linux_only
def test_default_threads_follow_affinity_unless_set():
    code = f"""
        import os
        os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
        import pixprep
        print(pixprep.get_num_threads())
    """
    assert run_python(code).stdout == "1\n"
    assert run_python(code, PIXPREP_NUM_THREADS="5").stdout == "5\n"


@linux_only
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_worker_finishes_on_one_thread_and_can_ask_for_more(method, tmp_path):
    script = tmp_path / "loader.py"
    script.write_text(f"""
import multiprocessing, os
import numpy as np, pixprep

def threads_started_by_a_large_call():
    before = len(os.listdir("/proc/self/task"))
    assert pixprep.to_tensor(np.full((1000, 1000, 3), 255, np.uint8)).min() == 1
    return len(os.listdir("/proc/self/task")) - before

def work():
    by_default = pixprep.get_num_threads(), threads_started_by_a_large_call()
    pixprep.set_num_threads(3)
    return *by_default, threads_started_by_a_large_call()

if __name__ == "__main__":
    pixprep.set_num_threads(4)
    print(threads_started_by_a_large_call())
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        print(*pool.apply(work))
""")
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PIXPREP_")}
    output = subprocess.check_output([sys.executable, script], env=environment, text=True, timeout=60)
    assert output.split() == ["3", "1", "0", "2"]


def test_many_python_threads_at_once(native):
    images = [random_pixels(np.random.default_rng(seed), (400, 400, 3), np.uint8) for seed in range(8)]
    expected = [reference(pixprep.to_tensor, image) for image in images]
    with ThreadPoolExecutor(8) as pool:
        for result, wanted in zip(pool.map(pixprep.to_tensor, images * 10), expected * 10, strict=True):
            assert_same(result, wanted)


def test_kernels_take_heap_memory_only_as_counted_scratch():
    native = Path(__file__).parents[2] / "src/pixprep/_native"
    sources = [*native.glob("kernels/*/*"), *native.glob("simd/*")]
    assert sources
    uncounted = re.compile(r"\b(new|[mc]alloc|realloc|mmap|std::(vector|string|map|unique_ptr|function))\b")
    for source in sources:
        assert not uncounted.search(re.sub("//.*", "", source.read_text())), source
