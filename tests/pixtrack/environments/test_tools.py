import pytest

from pixtrack.environments import conda, uv
from pixtrack.environments.dependencies import Declared
from tests.pixtrack.support.repo import Repo


@pytest.fixture
def variables(tmp_path):
    """Those that uv gets, for a user with these files and variables."""

    def variables(files, **environ):
        Repo(tmp_path).write(files)
        environ |= {"HOME": str(tmp_path), "XDG_CONFIG_DIRS": str(tmp_path / "system")}
        return uv.command(["pip", "install"], environ)[1]

    return variables


def test_pips_settings_reach_uv_in_pips_order(variables, tmp_path):
    files = {
        "system/pip/pip.conf": "[global]\nindex-url = https://system.invalid\nconstraint = caps.txt",
        ".config/pip/pip.conf": "\ufeff[global]\r\nindex_url = https://a%20b.invalid\r\ntrusted-host = one\n"
        f"[install]\nfind-links =\n  {tmp_path}\n  {tmp_path}/gone\n  https://links.invalid",
    }
    wanted = {
        "UV_INDEX_URL": "https://a%20b.invalid",
        "UV_CONSTRAINT": "caps.txt",
        "UV_FIND_LINKS": f"{tmp_path},https://links.invalid",
        "UV_INSECURE_HOST": "two",
    }
    assert variables(files, PIP_TRUSTED_HOST="two").items() >= wanted.items()


def test_uvs_own_settings_come_first(variables):
    pip = {"PIP_INDEX_URL": "https://pip.invalid", "PIP_EXTRA_INDEX_URL": "https://more.invalid"}
    assert variables({}, **pip)["UV_INDEX_STRATEGY"] == "unsafe-best-match"
    own = variables({}, UV_INDEX_URL="https://uv.invalid", UV_EXTRA_INDEX_URL="https://own.invalid", **pip)
    assert (own["UV_INDEX_URL"], "UV_INDEX_STRATEGY" in own) == ("https://uv.invalid", False)
    assert "UV_INDEX_URL" not in variables({".config/uv/uv.toml": "[[index]]"}, **pip)


@pytest.mark.parametrize(
    ("spec", "requirements"),
    [
        ("numpy", ["numpy"]),
        ("numpy=1.26", ["numpy==1.26.*"]),
        ("numpy 1.26.*", ["numpy==1.26.*"]),
        ("numpy==1.26.4=py311_0", ["numpy==1.26.4"]),
        ("conda-forge::scipy >=1.12,<2", ["scipy>=1.12,<2"]),
        ("pytorch=*", ["torch"]),
        ("libblas=*=*mkl", []),
    ],
)
def test_a_conda_package_has_its_like_on_pypi(spec, requirements):
    assert conda.from_pypi([spec]) == requirements


@pytest.mark.parametrize(
    ("text", "requirements"),
    [
        ('[dependency-groups]\ndev = ["a"]\nlint = ["b"]', ["a"]),
        ('[dependency-groups]\ndev = ["a"]\nlint = ["b"]\n[tool.uv]\ndefault-groups = ["lint"]', ["b"]),
        ('[dependency-groups]\ndev = ["a"]\nlint = ["b"]\n[tool.uv]\ndefault-groups = "all"', ["a", "b"]),
        ('[tool.uv]\ndev-dependencies = ["a>1"]', ["a>1"]),
        ('[tool.poetry.group.test.dependencies]\na = "^1"\nb = {version = "1", extras = ["c"]}', ["a", "b[c]"]),
        ('[tool.poetry.dev-dependencies]\na = "^1"\nprivate = {path = "../private"}', ["a"]),
    ],
)
def test_default_groups_are_those_of_the_projects_own_tool(tmp_path, text, requirements):
    (tmp_path / "pyproject.toml").write_text(text)
    declared = Declared(tmp_path)
    assert declared.requirements(declared.groups_for_tests) == requirements
