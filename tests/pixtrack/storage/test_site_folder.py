import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pixtrack.cli import main
from pixtrack.errors import TrackerError
from pixtrack.storage import site_folder
from tests.pixtrack.support.state import files_in

SRC = Path(__file__).parents[3] / "src"


@pytest.fixture
def measured(archive):
    archive.benchmark("suite.time_work")
    archive.result(archive.commits(["Only"])[0], {"suite.time_work": [1]})
    return archive


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def publish(site, files):
    with site_folder.replacing(site, {}) as folder:
        write(folder, files)


def shown(site):
    return {name: data.decode() for name, data in files_in(site).items() if not name.startswith(".pixtrack/")}


@pytest.mark.parametrize(("module", "code"), [("pixtrack", 2), ("asv", 1)])
@pytest.mark.parametrize("html_dir", ["", ".", "..", ".asv", ".git", "docs", "docs/index.html", "results", "link"])
def test_a_folder_with_another_purpose_is_refused(measured, module, code, html_dir):
    write(measured.root, {"docs/index.html": "mine"})
    (measured.root / "link").symlink_to("docs")
    measured.configure(html_dir=html_dir, env_dir=".asv/env")
    before = files_in(measured.root.parent)
    output = measured.publish(module, code=code)
    assert ('"html_dir"' in output, "Traceback" in output) == (True, False)
    assert files_in(measured.root.parent) == before


def test_the_plugin_refuses_too_where_pixtrack_is_not_installed(measured):
    (measured.root / "src").symlink_to(SRC)
    measured.configure(plugins=[".src.pixtrack.asv_plugin"], html_dir=".")
    before = files_in(measured.root)
    script = "import sys, asv.main\nsys.modules['pixtrack'] = None\nasv.main.main()"
    done = subprocess.run([sys.executable, "-c", script, "publish"], cwd=measured.root, capture_output=True, text=True)
    assert (done.returncode, '"html_dir"' in done.stdout, done.stderr) == (1, True, "")
    assert files_in(measured.root) == before


def test_run_refuses_before_it_measures(counter):
    counter.configure(html_dir=".")
    counter.commit("only", "VALUE = 1")
    assert '"html_dir"' in counter.run("pixtrack", "run", code=2)
    assert counter.results() == {}


def test_a_site_that_plain_asv_wrote_is_replaced(measured):
    measured.benchmark("suite.time_dropped")
    measured.result(*measured.dates, {"suite.time_work": [1], "suite.time_dropped": [1]})
    measured.configure(plugins=[])
    measured.publish()
    assert list(measured.html.rglob("*time_dropped*"))
    mine = {"CNAME": "example.org", "assets/logo.svg": "<svg/>", "graphs/notes.txt": "mine"}
    write(measured.html, mine)

    del measured.benchmarks["suite.time_dropped"]
    measured.benchmark("suite.time_work")
    measured.publish("pixtrack")
    replaced = files_in(measured.html)
    shutil.rmtree(measured.html)
    measured.publish("pixtrack")
    assert replaced.keys() - files_in(measured.html).keys() == mine.keys()
    assert {name: replaced[name].decode() for name in mine} == mine


def test_only_what_was_published_is_removed(tmp_path):
    mine = {"README.md": "kept", ".git/HEAD": "kept"}
    write(tmp_path, mine)
    publish(tmp_path, {"index.html": "1", "gone/deep/a.json": "1", "shared/a.json": "1"})
    write(tmp_path, added := {"notes.txt": "kept", "shared/b.json": "kept"})
    publish(tmp_path, {"index.html": "2"})
    assert shown(tmp_path) == mine | added | {"index.html": "2"}
    assert not (tmp_path / "gone").exists()


@pytest.mark.parametrize("name", ["data/a.js", "data", "data/a.js/inner"])
def test_a_file_in_the_way_of_the_new_site_is_kept(tmp_path, name):
    publish(tmp_path, {"index.html": "1"})
    write(tmp_path, {name: "mine"})
    with pytest.raises(TrackerError, match="which no publish wrote"):
        publish(tmp_path, {"index.html": "2", "data/a.js": "2"})
    assert shown(tmp_path) == {"index.html": "1", name: "mine"}


def test_nothing_is_written_or_removed_through_a_link(tmp_path):
    site = tmp_path / "html"
    publish(site, {"data/a.js": "1"})
    write(tmp_path, {"elsewhere/a.js": "mine"})
    shutil.rmtree(site / "data")
    (site / "data").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(TrackerError, match="'data'"):
        publish(site, {"data/a.js": "2"})
    publish(site, {"index.html": "2"})
    assert shown(tmp_path / "elsewhere") == {"a.js": "mine"}


KILLED = """
import os, pathlib, signal, sys
from pixtrack.storage import site_folder

def die(*_): os.kill(os.getpid(), signal.SIGKILL)

site, when = pathlib.Path(sys.argv[1]), sys.argv[2]
with site_folder.replacing(site, {}) as folder:
    folder.mkdir()
    (folder / "killed.html").write_text("2")
    if when == "building": die()
    sys.addaudithook(lambda event, args: event == "os.remove" and str(args[0]).endswith("old.html") and die())
"""


@pytest.mark.parametrize("when", ["building", "moving in"])
def test_the_next_publish_clears_up_after_a_killed_one(tmp_path, when):
    site = tmp_path / "html"
    publish(site, {"old.html": "1"})
    assert subprocess.run([sys.executable, "-c", KILLED, site, when]).returncode == -signal.SIGKILL
    assert list(site.rglob("killed.html"))
    publish(site, {"index.html": "3"})
    assert shown(site) == {"index.html": "3"}
    assert not list(site.rglob("killed.html"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["html"]


def test_a_second_publish_leaves_the_first_alone(tmp_path):
    with site_folder.replacing(tmp_path, {}) as folder:
        write(folder, {"index.html": "first"})
        with pytest.raises(TrackerError, match="another publish"):
            publish(tmp_path, {"index.html": "second"})
    assert shown(tmp_path) == {"index.html": "first"}


@pytest.mark.parametrize(("module", "writer"), [(shutil, "copyfile"), (Path, "write_text"), (os, "fsync")])
def test_a_full_disk_is_one_sentence_and_the_old_site_stays(measured, monkeypatch, capsys, module, writer):
    def full(*arguments, **more):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    publish(measured.html, {"index.html": "old"})
    monkeypatch.chdir(measured.root)
    measured.configure(plugins=[])
    monkeypatch.setattr(module, writer, full)
    assert main(["publish"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith("is full. Free some space, and run again")
    assert shown(measured.html) == {"index.html": "old"}
