import json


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
    assert "benchmarks.json" in toy.run("asv", "publish", code=1)
    assert {path.name: path.read_text() for path in (toy.root / "html").iterdir()} == {
        "README.md": "kept",
        "index.html": "the old site",
    }
    assert toy.git("status", "--porcelain") == ""
