"""On made-up samples. A stack is its names, of which `c:` marks native code, and a leading `~` a dependency's."""

from collections import Counter

import pytest

from pixtrack.explain import perf
from pixtrack.explain.attribution import owner, profile
from pixtrack.explain.locating import Place
from pixtrack.explain.samples import Frame, Samples, clumping


def locate(frame):
    name = frame.name.lstrip("~").removeprefix("c:")
    return Place(
        name,
        name[1:-1] * (name[0] == "["),
        ours=frame.name[0] != "~",
        native="c:" in frame.name,
        changed=name == "edited",
    )


def stacks(counts):
    """A name that ends with * was inlined."""
    return Counter(
        {tuple(Frame(n.rstrip("*"), "", inlined="*" in n) for n in text.split()): c for text, c in counts.items()}
    )


def paths(separate=(), **kinds):
    """Scaled so that every sample stands for one second of a call."""
    samples = Samples(calls=perf.PERIOD_SECONDS, **{kind: stacks(counts) for kind, counts in kinds.items()})
    return profile(samples, locate, separate, samples.main.total())


def own_times(**arguments):
    times = Counter()
    for path, seconds in paths(**arguments).items():
        times[path[owner(path)].function] += seconds
    return pytest.approx(dict(times))


def test_a_dependencys_time_is_its_callers_and_a_callbacks_its_own():
    main = {"bench f": 1, "bench f ~sort ~c:introselect": 2, "bench f ~sorted key": 4}
    assert own_times(main=main) == {"f": 3, "key": 4}


def test_perf_divides_the_native_time_under_the_callers_that_py_spy_saw():
    found = paths(main={"f c:a": 6, "g c:b": 4}, perf_main={"c:a c:deep": 30, "c:b ~c:memcpy": 20, "~c:eval": 99})
    names = {" ".join(place.function for place in path): time for path, time in found.items()}
    assert names == pytest.approx({"f a deep": 6, "g b memcpy": 4})


def test_a_stack_that_lost_its_native_callers_gets_those_that_perf_saw():
    main = {"f c:a": 2, "f ~c:[?] ~c:[vdso]": 8, "f ~c:[?] ~c:[blas]": 3}
    assert own_times(main=main, perf_main={"c:a": 9, "c:a ~c:[vdso]": 1}) == {"a": 10, "f": 3}


def test_without_perf_such_a_stack_is_divided_as_the_whole_ones_beneath_its_caller():
    main = {"f c:a": 3, "f c:b": 1, "f": 5, "f ~c:[?] ~c:[vdso]": 8, "g ~c:[?] ~c:[vdso]": 2}
    assert own_times(main=main) == {"a": 9, "b": 3, "f": 5, "g": 2}


def test_python_that_native_code_calls_back_is_not_counted_twice():
    native = {"c:a": 1, "c:b ~c:_PyEval_EvalFrameDefault": 9}
    assert own_times(main={"f c:a": 1, "f c:b key": 9}, perf_main=native) == {"a": 1, "key": 9}


def test_an_inlined_function_stands_alone_only_if_it_is_edited_or_also_called():
    native = {"c:kernel c:load*": 1, "c:kernel c:edited* c:load*": 2, "c:kernel c:shared*": 4}
    times = own_times(main={"f c:kernel": 7}, perf_main=native, separate={Place("shared", "")})
    assert times == {"kernel": 1, "edited": 2, "shared": 4}


@pytest.mark.parametrize("wait", ["~c:pthread_cond_wait ~c:[libc.so.6]", "~c:[libc.so.6]"])
def test_the_wait_for_a_native_thread_is_not_counted_beside_its_work(wait):
    threads = {"~c:start_thread c:work": 8, "~c:start_thread c:serve ~c:sched_yield": 50}
    times = own_times(main={"f c:run": 2, f"f c:run {wait}": 8}, perf_main={"c:run": 2}, perf_native=threads)
    assert times == {"run": 2, "work": 8}


def test_python_threads_count_while_they_work():
    others = {"~run work ~c:sort": 6, "~run ~_worker": 10, "~run ~Condition.wait ~c:sem_wait": 10}
    assert own_times(main={"f ~result ~Condition.wait": 10}, others=others) == {"f": 4, "work": 6}


def test_a_sleep_is_time_like_any_other():
    assert own_times(main={"f ~c:clock_nanosleep": 5, "f c:a ~c:usleep": 3, "f c:b": 1}, perf_main={"c:b": 1}) == {
        "f": 5,
        "a": 3,
        "b": 1,
    }


def test_samples_of_a_process_that_stands_still_are_worth_less():
    mixed, stalled = list("abcde" * 100), list("abcde" * 80 + "a" * 100)
    assert (clumping(mixed, calls=1000), clumping(stalled, calls=1000) > 5) == (1, True)
    assert clumping(list("a" * 250 + "b" * 250), calls=1) == 1


def test_perfs_output_with_awkward_names():
    script = "\n 12/13   961.250684: \n\t 78a22 f<(anonymous namespace)::A> (/a (copy)/x.so)\n"
    script += "\t 1f [unknown] ([unknown])\n\n"
    stack = (
        perf.Address("[unknown]", 0x1F, "[unknown]"),
        perf.Address("/a (copy)/x.so", 0x78A22, "f<(anonymous namespace)::A>"),
    )
    assert list(perf.parse(script, {})) == [perf.Sample(12, 13, 961.250684, stack)]
