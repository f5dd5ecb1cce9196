import json
import math
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

REPO = Path(__file__).parents[2]


def test_a_planted_slowdown_reaches_the_published_regressions(toy):
    commits = [toy.commit(f"change {n}", milliseconds=10 if n < 5 else 20) for n in range(9)]
    toy.run("asv", "machine", "--yes")
    toy.run("asv", "run", f"{commits[0]}..{commits[-1]}")
    toy.run("asv", "publish")

    revisions = json.loads((toy.root / "html/index.json").read_text())["revision_to_hash"]
    (regression,) = json.loads((toy.root / "html/regressions.json").read_text())["regressions"]
    _, revision, before, after = max(regression[-1], key=lambda jump: jump[3] / jump[2])
    assert (regression[0], revisions[str(revision)]) == ("suite.time_work", commits[5])
    assert 1.5 < after / before < 2.5
    assert (toy.root / "html/README.md").read_text() == "kept"
    assert toy.git("status", "--porcelain") == ""


def test_a_failed_publish_leaves_the_old_site(toy):
    toy.commit("first")
    toy.write("html/index.html", "the old site")
    toy.write("html/.pixtrack/files.json", '{"version": 1, "files": ["index.html"]}')
    assert "benchmarks.json" in toy.run("asv", "publish", code=1)
    assert {path.name: path.read_text() for path in toy.root.glob("html/[!.]*")} == {
        "README.md": "kept",
        "index.html": "the old site",
    }
    assert toy.git("status", "--porcelain") == ""


def test_the_documented_recipe_for_asv_continuous_leaves_the_results_alone(counter, tmp_path):
    manual = (REPO / "docs/gate.md").read_text(encoding="utf-8")
    recipe = manual.partition("## With plain asv")[2].partition("```sh")[2].partition("```")[0]
    counter.configure(results_dir="results")
    counter.commit("measured last night", "VALUE = 10")
    counter.git("branch", "nightly")
    counter.commit("twice as much", "VALUE = 20")
    clone = counter.clone(tmp_path / "clone")
    clone.run("asv", "machine", "--yes")
    clone.run("asv", "run", "HEAD")
    recorded = {path: path.read_bytes() for path in clone.root.glob("results/**/*.json")}

    script = f'asv() {{ {shlex.quote(sys.executable)} -m asv "$@"; }}\n{recipe}'
    done = subprocess.run(["sh", "-ec", script], cwd=clone.root, env=clone.environ, capture_output=True, text=True)
    assert (done.returncode, "PERFORMANCE DECREASED" in done.stdout) == (1, True), done.stdout + done.stderr
    assert {path: path.read_bytes() for path in clone.root.glob("results/**/*.json")} == recorded


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_checkout_can_name_the_plugin_by_its_path(archive, is_installed):
    """With pixtrack not installed, asv's own site is still written safely, whatever the results."""
    (archive.root / "src").symlink_to(REPO / "src")
    archive.configure(plugins=[".src.pixtrack.asv_plugin"])
    archive.benchmark("suite.time_work")
    for commit, value in zip(archive.commits(["First", "Second", "Third"]), [1, 2, math.inf], strict=True):
        archive.result(commit, {"suite.time_work": [value]})
    archive.write(archive.html / "README.md", "kept")
    hide = "" if is_installed else "sys.modules['pixtrack'] = None"
    script = f"import sys, asv.main\n{hide}\nasv.main.main()"
    subprocess.run([sys.executable, "-c", script, "publish"], cwd=archive.root, check=True, timeout=archive.timeout)
    assert (archive.html / "changes.json").exists() == is_installed
    assert {"README.md", "index.html", "index.json"} <= {path.name for path in archive.html.iterdir()}
