import os
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from pixtrack.environments.pythons import use_python
from pixtrack.errors import TrackerError

VERSION = sysconfig.get_python_version()


@pytest.fixture
def conf():
    include = [{"python": "2.7"}, {"python": VERSION}]
    return SimpleNamespace(pythons=["2.7"], include=include, environment_type="conda", env_dir="env")


def test_a_version_goes_to_the_configured_tool(conf):
    use_python(conf, VERSION)
    assert (conf.pythons, conf.include, conf.environment_type) == ([VERSION], [{"python": VERSION}], "conda")


def test_the_interpreter_on_the_path_shares_its_environments_with_asv(conf, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).resolve().parent))
    use_python(conf, sys.executable)
    assert (conf.pythons, conf.environment_type, conf.env_dir) == ([VERSION], "virtualenv", "env")


def test_another_interpreter_of_that_version_gets_environments_of_its_own(conf, monkeypatch, tmp_path):
    (tmp_path / f"python{VERSION}").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    use_python(conf, sys.executable)
    assert Path(conf.env_dir).parent == Path("env")
    assert os.environ["PATH"] == f"{Path(sys.executable).resolve().parent}{os.pathsep}{tmp_path}"


@pytest.mark.parametrize(("name", "message"), [("gone", "neither a Python"), ("true", "not a working Python")])
def test_anything_else_is_refused(conf, name, message):
    with pytest.raises(TrackerError, match=message):
        use_python(conf, name)
