"""Benchmarks whose call only promises its work. The clock is made up: the work costs 5, and all else 1000."""

import itertools

import pytest

from pixtrack.workers import lazy

SUITE = """
import asyncio, concurrent.futures, functools
now, loops = 0, set()
def timer(): return now
def work(cost=5):
    global now
    now += cost
async def later(cost=5):
    await asyncio.sleep(0)
    loops.add(asyncio.get_running_loop())
    assert len(loops) == 1
    work(cost)

started = asyncio.BaseEventLoop.run_until_complete
def run_until_complete(*arguments):
    work(1000)
    return started(*arguments)
asyncio.BaseEventLoop.run_until_complete = run_until_complete

async def time_coroutine(): await later()
def time_returned(): return later()
def time_gathered(): return asyncio.gather(later(2), later(3))
def time_generator(): yield work()
async def time_async_generator(): yield await later()
async def time_awaited_generator(): return map(work, [5])
def time_iterator(): return map(work, [2, 3])
class Pending(concurrent.futures.Future):
    def result(self): work()
def time_future(): return Pending()
class Array:
    def block_until_ready(self): work()
def time_background(): return Array()

class Hooks:
    async def setup_cache(self): return 5
    async def setup(self, cost):
        await later(1000)
        self.costs = [cost]
    async def teardown(self, cost): await later(1000)
    async def time_call(self, cost): await later(self.costs.pop())
    async def track_value(self, cost): return self.costs.pop()
class Cold:
    number, repeat, warmup_time = 2, 1, 0
    def setup(self): self.costs = [5]
    async def time_call(self): await later(self.costs.pop())
"""


def test_lazy_work_is_done_and_timed_on_one_loop_that_is_not(measure):
    found = {name: trial.head.values for name, trial in measure(SUITE).items()}
    assert len(found) == 12
    assert found == {name: [5] for name in found}


def test_an_error_in_lazy_work_fails_the_case(measure):
    source = """
        async def time_coroutine(): 1 / 0
        def time_generator(): yield 1 / 0
        def peakmem_generator(): yield 1 / 0
    """
    assert ["ZeroDivisionError" in t.head.problem.text for t in measure(source, problems=True).values()] == [True] * 3


@pytest.mark.parametrize("make", [itertools.count, lambda: itertools.cycle("a"), lambda: [1], lambda: None])
def test_endless_iterators_and_plain_values_are_left_alone(make):
    result = make()
    assert lazy.finished(result) is result
