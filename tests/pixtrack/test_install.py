"""The package as pip installs it, away from any checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def test_an_installed_wheel_needs_no_checkout(tmp_path):
    repo, source, prefix = Path(__file__).parents[2], tmp_path / "source", tmp_path / "prefix"
    unwanted = shutil.ignore_patterns(".*", "*.egg-info", "*.so", "build", "results", "html", "tests", "docs")
    shutil.copytree(repo, source, ignore=unwanted)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--ignore-installed", "--prefix", prefix]
    subprocess.run([*pip, source], check=True)
    shutil.rmtree(source)

    (packages,) = prefix.glob("lib*/python*/site-packages")
    environ = os.environ | {"PYTHONPATH": str(packages), "HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "pixtrack", "peers", "--processes", "1", "--bench", "LoadImage.*JPEG"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environ, text=True)
    assert "pillow" in output
    assert len(list(tmp_path.glob("**/pixtrack/peers/*/*.standings"))) == 1
    assert (packages / "pixtrack/site/templates/index.html").exists()
