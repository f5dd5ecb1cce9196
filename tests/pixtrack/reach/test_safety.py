"""Planted slowdowns, each written to slip past the trace. None may be called unreached.

In a file's text, <<a|b>> is a on the base and b on the head. HERE stands for the kind's own package.
Each kind also has a benchmark that the change cannot reach, so that measuring everything does not pass.
"""

import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.pixtrack.reach.support import build, selection, write

SLOW = "def slow(*args): return sum(range(<<1|9999>>))\n"
HIDDEN = SLOW + "TABLE = [slow]\n"  # No function names it, so only the trace can find it.
CALL = "def time_it(): lib.work()\n"
READ = "import os\nPATH = os.path.join(os.path.dirname(__file__), 'tabl' + 'e.txt')\n"
DATA = {"table.txt": "<<1|9999>>"}
RARELY = "import itertools\ncalls = itertools.count(1)\n"


def kind(library, suite=CALL, **files):
    return {"__init__.py": library} | {name if "." in name else f"{name}.py": t for name, t in files.items()}, suite


def threaded(start):
    return kind(f"{HIDDEN}import threading, _thread, time, concurrent.futures as futures\ndef work():\n    {start}")


KINDS = {
    "body": kind("def work(): sum(range(<<1|9999>>))"),
    "callee": kind(HIDDEN + "def work(): TABLE[0]()"),
    "nested_function": kind("def make():\n def inner(): sum(range(<<1|9999>>))\n return inner\nwork = make()"),
    "lambda_at_top_level": kind("work = lambda: sum(range(<<1|9999>>))"),
    "constant": kind("from .sizes import N\ndef work(): sum(range(N))", sizes="N = <<1|9999>>"),
    "constant_by_computed_name": kind("N = <<1|9999>>\ndef work(): sum(range(globals()[chr(78)]))"),
    "constant_made_at_import": kind("def size(): return <<1|9999>>\nN = size()\ndef work(): sum(range(N))"),
    "default": kind("def work(n=<<1|9999>>): sum(range(n))"),
    "default_from_another_module": kind("from . import s\ndef work(n=s.N): sum(range(n))", s="N = <<1|9999>>"),
    "decorator_removed": kind("import functools\n<<@functools.lru_cache(9)|>>\ndef work(): sum(range(9999))"),
    "decorator_body": kind("import functools\ndef d(f): return <<functools.cache(f)|f>>\n@d\ndef work(): pass"),
    "class_attribute": kind("class A: n = <<1|9999>>\ndef work(): sum(range(A.n))"),
    "base_class": kind("import collections as c\nclass A(<<dict|c.UserDict>>): pass\ndef work(): A()"),
    "slots": kind("class A:\n    <<__slots__ = ()|pass>>\ndef work(): A()"),
    "special_method_added": kind("class A(list):\n    pass\n    <<|def __eq__(a, b): pass>>\ndef work(): A()"),
    "operator": kind("class A:\n def __add__(a, b): sum(range(<<1|9999>>))\nx = A()\ndef work(): x + 1"),
    "property": kind(
        "import operator\nclass A:\n @property\n def p(a): sum(range(<<1|9999>>))\n"
        "x = A()\ndef work(): operator.attrgetter(dir(x)[-1])(x)"
    ),
    "finalizer": kind("class A:\n def __del__(a): sum(range(<<1|9999>>))\nK = [A]\ndef work(): K[0]()"),
    "builtin_shadowed": kind("<<|def len(x): return sum(1 for _ in x)>>\ndef work(): len('abc')"),
    "function_only_looked_for": kind(
        "<<def fast(): pass|>>\ndef work(): 'fa' + chr(115) + 't' in globals() or sum([])"
    ),
    "function_defined_twice": kind("def work(): sum(range(9999))\n<<def work(): pass|>>"),
    "module_only_looked_for": kind(
        "import importlib.util as u\ndef work(): u.find_spec(__name__ + '.' + chr(122))", z="<<pass|None>>"
    ),
    "module_that_patches": kind(
        "N = 1\nfrom . import z\ndef work(): sum(range(N))", z="import HERE\nHERE.N = <<1|9999>>"
    ),
    "late_import": kind("def work(): __import__(__name__ + '.' + chr(122))", z="N = <<1|9999>>"),
    "only_in_setup": kind(
        "def size(): return <<1|9999>>\nK = [size]",
        "class A:\n def setup(self): self.n = lib.K[0]()\n def time_it(self): sum(range(self.n))",
    ),
    "only_in_setup_cache": kind(
        "def size(): return <<1|9999>>\nK = [size]",
        "class A:\n def setup_cache(self): return lib.K[0]()\n def time_a(self, n): pass\n def time_b(self, n): pass",
    ),
    "only_in_the_first_call": kind(HIDDEN + "def work(): TABLE and TABLE.pop()()"),
    "every_fifteenth_call": kind(HIDDEN + RARELY + "def work(): next(calls) % 15 or TABLE[0]()"),
    "once_in_a_billion_calls": kind(SLOW + RARELY + "def work(): next(calls) % 10**9 or slow()"),
    "rarely_and_indirectly": kind(
        RARELY + "from .z import slow as s\ndef flush(): s()\ndef work(): next(calls) % 10**9 or flush()", z=SLOW
    ),
    "rarely_imported": kind(RARELY + "def work():\n if not next(calls) % 10**9: from . import zed", zed="N = <<1|99>>"),
    "stub_that_is_read": kind(
        "def work(): sum(range(int(open(__file__ + 'i').read())))", **{"__init__.pyi": "<<1|9999>>"}
    ),
    "module_file_only_looked_for": kind(
        "import os\ndef work(): os.path.exists(f'{__path__[0]}/{chr(122)}.py')", z="<<pass|None>>"
    ),
    "rarely_imported_and_loaded_by_another_case": kind(
        RARELY + "def work():\n if not next(calls) % 10**9: from . import wye",
        "def time_it(): lib.work()\ndef time_other(): __import__(lib.__name__ + '.wye')",
        wye="N = <<1|99>>",
    ),
    "callback_from_c": kind(HIDDEN + "def work(): sorted([1], key=TABLE[0])"),
    "generator": kind("def g(): yield sum(range(<<1|9999>>))\nK = [g]", "def time_it(): return lib.K[0]()"),
    "coroutine": kind("async def g(): sum(range(<<1|9999>>))\nK = [g]", "async def time_it(): await lib.K[0]()"),
    "kind_of_function": kind(
        "import inspect\ndef g(): <<return|yield>>\nK = inspect.isgeneratorfunction(g)\ndef work(): range(K)"
    ),
    "signal_handler": kind(HIDDEN + "import signal as s\ndef work(): s.signal(10, TABLE[0]), s.raise_signal(10)"),
    "thread": threaded("(t := threading.Thread(target=TABLE[0])).start(); t.join()"),
    "thread_pool_from_import": kind(
        HIDDEN + "import concurrent.futures as f\npool = f.ThreadPoolExecutor(1)\npool.submit(int).result()\n"
        "def work(): pool.submit(TABLE[0]).result()"
    ),
    "bare_thread": threaded("_thread.start_new_thread(TABLE[0], ()); time.sleep(0.001)"),
    "native_thread": kind(
        HIDDEN
        + "import ctypes as c\nlibc, t = c.CDLL(None), c.c_ulong()\nf = c.CFUNCTYPE(c.c_int, c.c_void_p)(TABLE[0])\n"
        "def work(): libc.pthread_create(c.byref(t), None, f, None), libc.pthread_join(t, None)"
    ),
    "profiler_switched_off": kind(HIDDEN + "import sys\ndef work(): sys.setprofile(None), TABLE[0]()"),
    "fork": kind(HIDDEN + "import os\ndef work(): os.waitpid(os.fork() or os._exit(TABLE[0]() * 0), 0)"),
    "subprocess": kind(
        "import os, sys\ndef work(): os.system(f'{sys.executable} -S {__path__[0]}/{chr(122)}.py')", z="<<1|9999>>"
    ),
    "process_from_native_code": kind(
        "import ctypes\nlibc = ctypes.CDLL(None)\n"
        "def work(): libc.system(f'test -s {__path__[0]}/{chr(122)}.py'.encode())",
        z="<<1|9999>>",
    ),
    "code_compiled_and_never_called": kind(
        "def kernel(): return <<1|9999>>\nN = kernel.__code__.co_consts[-1]\ndef work(): sum(range(N))"
    ),
    "source_read": kind(
        "import inspect\ndef kernel(): return <<1|9999>>\nN = len(inspect.getsource(kernel))\ndef work(): sum(range(N))"
    ),
    "source_executed": kind("def work(): exec(open(__path__[0] + '/' + chr(122) + '.py').read())", z="<<1|9999>>"),
    "import_is_timed": kind(
        "import importlib\nfrom . import y\ndef work(): importlib.reload(y)", y="def f(): return <<1|[*range(9)]>>"
    ),
    "data_opened": kind(READ + "def work(): sum(range(int(open(PATH).read())))", **DATA),
    "data_opened_at_import": kind(READ + "N = int(open(PATH).read())\ndef work(): sum(range(N))", **DATA),
    "data_as_a_resource": kind("import pkgutil\ndef work(): pkgutil.get_data(__name__, 'tabl' + 'e.txt')", **DATA),
    "data_only_sized": kind(READ + "def work(): sum(range(os.path.getsize(PATH)))", **DATA),
    "data_read_by_native_code": kind(
        READ + "import ctypes\nlibc = ctypes.CDLL(None)\ndef work(): libc.close(libc.open(PATH.encode(), 0))", **DATA
    ),
    "folder_listed": kind("import os\ndef work(): sum(range(len(os.listdir(__path__[0]))))", z="<<None|pass>>"),
    "failure": kind(HIDDEN + "def work(): raise SystemExit"),
    "tracked_value": kind(HIDDEN, "def track_it(): return lib.TABLE[0]()"),
}
# Kinds that another kind's words would make doubtful, so each has builds of its own.
ALONE = {
    "private_function_looked_for_from_outside": kind(
        "from . import vee\ndef work(): hasattr(vee, '_' + chr(122)) or sum([])", vee="<<def _z(): pass|>>"
    ),
    "function_looked_for_after_a_star_import": kind(
        "from .vee import *\nfrom .you import work",
        vee="<<def zz(): pass|>>",
        you="import HERE\ndef work(): hasattr(HERE, chr(122) * 2) or sum([])",
    ),
    "function_looked_for_in_a_module_that_hands_itself_on": kind(
        "from . import vee\nfrom .you import work",
        vee="import sys\nfrom .you import K\nK.append(sys.modules[__name__])\n<<def _z(): pass|>>",
        you="K = []\ndef work(): hasattr(K[0], '_' + chr(122)) or sum([])",
    ),
    "function_looked_for_by_its_name": kind(
        "from . import vee\ndef work(): hasattr(vee, '_spelt') or sum([])", vee="<<def _spelt(): pass|>>"
    ),
    "rarely_imported_through_a_package": kind(
        RARELY + "def work():\n if not next(calls) % 10**9: from . import outer; outer.slow()",
        **{"outer/__init__.py": "from .inner import *", "outer/inner.py": SLOW},
    ),
    "rarely_imported_by_a_computed_name": kind(
        RARELY + "def work(): next(calls) % 10**9 or __import__(__name__ + '.' + chr(120) * 3)", xxx="N = <<1|99>>"
    ),
    "data_of_another_package_read_by_native_code": kind(
        "import ctypes\nlibc = ctypes.CDLL(None)\n"
        "def work(): libc.close(libc.open(f'{__path__[0]}/other/table.txt'.encode(), 0))",
        **{"other/table.txt": "<<1|9999>>", "other/tool.py": ""},
    ),
    "data_in_a_folder_with_a_computed_name_read_by_native_code": kind(
        "import ctypes\nlibc = ctypes.CDLL(None)\n"
        "def work(): libc.close(libc.open(f'{__path__[0]}/{chr(120) * 3}/table.txt'.encode(), 0))",
        **{"xxx/table.txt": "<<1|9999>>", "xxx/__init__.py": ""},
    ),
}
# Kinds that need no trace, since the change could reach any case.
EVERYWHERE = {
    "start_up_hook": {"hook.pth": "import sys<<|, gc>>"},
    "sitecustomize": {"sitecustomize.py": "def f(): <<1|2>>"},
    "data_added": {"lib/flag": "<<None|>>"},
    "dependency_upgraded": {"dep-<<1|2>>.dist-info/METADATA": "Name: dep\nVersion: <<1|2>>"},
    "entry_point": {"lib-1.dist-info/entry_points.txt": "<<a|b>>"},
}


def sides(folder, files):
    def version(text, index):
        text = (
            re.sub(r"<<(.*?)\|(.*?)>>", lambda found: found[index], text) if isinstance(text, str) else text[index - 1]
        )
        return None if text == "None" else text

    return [
        build(folder, role, {version(name, index): version(text, index) for name, text in files.items()})
        for index, role in enumerate(["base", "head"], 1)
    ]


def apart(text, name):
    """A changed function's name makes all code that has the same word doubtful, so each kind gets its own."""
    return re.sub(r"\b(work|slow|make|size|kernel|flush|A|g|d|p|f)\b(?!')", rf"\1_{name}", text)


def planted(folder, kinds):
    files, suite = {}, {"__init__.py": "", "bystander.py": "def time_it(): pass"}
    for name, (library, benchmark) in kinds.items():
        package = f"lib_{name}"
        for file, text in library.items():
            files[f"{package}/{file}"] = apart(text, name).replace("HERE", package) if isinstance(text, str) else text
        suite[f"{name}.py"] = f"import {package} as lib\n{apart(benchmark, name)}"
    write(folder / "benchmarks", suite)
    return selection(*sides(folder, files))


def group_of(library):
    """A changed data file or a missing function makes other kinds doubtful too, which would hide a fault in them."""
    text = "".join(library.values())
    if library.keys() & {"table.txt", "__init__.pyi"}:
        return "data"
    return "one-sided" if re.search(r"None\||\|None|<<\|?def", text) else "edits"


@pytest.mark.parametrize("group", ["edits", "one-sided", "data"])
def test_no_planted_slowdown_is_called_unreached(tmp_path, group):
    kinds = {name: each for name, each in KINDS.items() if group_of(each[0]) == group}
    cases, unreached, _, _ = planted(tmp_path, kinds)
    assert {case.split(".")[0] for case in cases} == {*kinds, "bystander"}
    assert unreached == {"bystander.time_it"}


@pytest.mark.parametrize("name", ALONE)
def test_nor_is_one_in_a_place_that_the_case_seems_to_have_no_way_to(tmp_path, name):
    assert planted(tmp_path, {name: ALONE[name]})[:2] == (
        {f"{name}.time_it", "bystander.time_it"},
        {"bystander.time_it"},
    )


@pytest.mark.parametrize("files", EVERYWHERE.values(), ids=EVERYWHERE)
def test_a_change_to_the_environment_itself_reaches_every_case(tmp_path, files):
    write(tmp_path / "benchmarks", {"__init__.py": "def time_it(): pass"})
    assert selection(*sides(tmp_path, files))[1:3] == (set(), 0)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_native_library_reaches_those_that_load_it(tmp_path):
    source = """
        #include <stddef.h>
        int run(void) { return COST; }
        void *PyInit_core(void) { return NULL; }
    """
    libraries = [tmp_path / f"{cost}.so" for cost in (1, 2)]
    for cost, library in enumerate(libraries):
        command = ["cc", "-shared", "-fPIC", f"-DCOST={cost}", "-xc", "-", "-o", library]
        subprocess.run(command, input=source, text=True, check=True)
    extension = f"core{sysconfig.get_config_var('EXT_SUFFIX')}"
    kinds = {
        "ctypes": kind(
            "import ctypes\nwork = ctypes.CDLL(__path__[0] + '/' + chr(122) + '.so').run", **{"z.so": libraries}
        ),
        "extension": kind("try: from . import core\nexcept SystemError: pass\nwork = int", **{extension: libraries}),
    }
    assert planted(tmp_path, kinds)[1] == {"bystander.time_it"}


def test_a_suite_that_asks_for_the_commit_is_measured_whole(tmp_path):
    write(tmp_path / "benchmarks", {"__init__.py": "import os\ndef track_it(): return len(os.environ['ASV_COMMIT'])"})
    assert selection(*sides(tmp_path, {"lib.py": ""}))[1] == set()


def test_a_link_that_leads_elsewhere_reaches_the_case_that_imports_it(tmp_path):
    write(tmp_path / "benchmarks", {"__init__.py": "import lib\n" + CALL})
    both = sides(tmp_path, {"quick.py": "def work(): pass", "slow.py": "def work(): sum(range(9999))"})
    for side, target in zip(both, ["quick.py", "slow.py"], strict=True):
        next(side.python.parents[1].glob("lib/*/site-packages")).joinpath("lib.py").symlink_to(target)
    assert selection(*both)[1] == set()
