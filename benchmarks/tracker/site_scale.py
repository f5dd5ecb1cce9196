"""How long a large, made-up history takes to publish and to open.

python -m benchmarks.tracker.site_scale [--commits 2000] [--cases 200]
"""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.pixtrack.support.archive import Archive

CASES_EACH = {"size": [100, 10000], "order": ["random", "sorted"]}


def make_history(folder: Path, commits: int, cases: int) -> Archive:
    """2% noise, a release every 50 commits, and in each benchmark a step of a tenth or more about every 500 commits."""
    archive, rng = Archive(folder), random.Random(0)
    archive.timeout = 3600
    levels = {f"module_{n // 10}.Job{n}.time_call": 10 ** rng.uniform(-6, -1) for n in range(cases // 4)}
    for name in levels:
        archive.benchmark(name, CASES_EACH)
    for number, commit in enumerate(archive.commits([f"Change number {n}" for n in range(commits)])):
        if number % 50 == 0:
            archive.git("tag", f"v{number // 500}.{number // 50 % 10}.0", commit)
        for name in levels:
            levels[name] *= rng.choice([0.8, 0.9, 1.1, 1.3]) if rng.random() < 1 / 500 else 1
        archive.result(commit, {k: [v * n * rng.gauss(1, 0.02) for n in range(1, 5)] for k, v in levels.items()})
    return archive


def time_publishing(archive: Archive, plugins: list[str]) -> float:
    archive.configure(plugins=plugins)
    start = time.perf_counter()
    archive.publish()
    return time.perf_counter() - start


def time_pages(archive: Archive) -> dict[str, float]:
    """From asking for each page, with nothing cached, until it has answered."""
    seconds = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path, ready in [
            ("overview, and one search", "index.html", "#matches:not(:empty)"),
            ("chart", f"benchmark.html#{next(iter(archive.benchmarks))}", ".plot .js-line"),
            ("comparison", "compare.html", "#ratios td"),
        ]:
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(f"{archive.html.as_uri()}/{path}")
            if path == "index.html":
                page.fill("#search", "Job1")
            page.wait_for_selector(ready)
            seconds[name] = time.perf_counter() - start
            page.close()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=2000)
    parser.add_argument("--cases", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = make_history(Path(folder), args.commits, args.cases)
        ours = time_publishing(archive, [".pixtrack.asv_plugin"])
        print(f"asv publish, with the plugin: {ours:.1f} s, {len(archive.changes())} steps")
        for name, seconds in time_pages(archive).items():
            print(f"{name}: {seconds:.2f} s")
        stock = time_publishing(archive, [])
        print(f"asv publish, stock: {stock:.1f} s. The plugin takes {ours / stock:.2f}x that")


if __name__ == "__main__":
    main()
