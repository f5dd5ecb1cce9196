"""Finds, reads and checks asv's configuration, and pixtrack's settings within it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import json5
from asv.config import Config
from asv.plugin_manager import plugin_manager
from pydantic import BaseModel, Field

from pixtrack.asvlink.calls import calling_asv
from pixtrack.environments.dependencies import RequirementText
from pixtrack.errors import NoConfigError, TrackerError
from pixtrack.storage import documents
from pixtrack.storage.documents import Regex

CONFIG_NAMES = ("asv.conf.json", "asv.conf.jsonc")


_Seconds = Annotated[float, Field(gt=0)]
_Commands = list[str] | str | None
_Versions = list[str | float | None] | str | float | None
_Match = Regex | float | None


class Settings(BaseModel, frozen=True):
    """What stands under "pixtrack", a key that asv ignores."""

    environments: dict[str, dict[str, str | None]] = {}  # requirements, by alias
    library: list[str] = []  # the paths that can change a result
    headline: list[Regex] = []  # the patterns of `run --headline`
    pytest: str | None = None  # the tests that are the cases, in place of "benchmark_dir"
    groups: list[str] = []  # the dependency groups to install, as for --group
    extras: list[str] = []  # likewise
    with_: list[RequirementText] = Field(default=[], alias="with")
    project: str | None = None  # a clone to use in place of "repo", as for --project
    peers: str | None = None  # the configuration that holds the contests
    libraries: list[str] = []  # the modules that compete in them

    @classmethod
    def of(cls, conf: Any, path: Path) -> Self:
        """`conf` is asv's object for the file at `path`. Its own keys are checked too, which asv does not do."""
        values = {key: value for key, value in vars(conf).items() if key in _AsvKeys.model_fields}
        documents.parse(_AsvKeys, values, path)
        return documents.parse(cls, getattr(conf, "pixtrack", {}), path, ["pixtrack"])


class _AsvKeys(BaseModel):
    """With asv's defaults filled in."""

    project: str
    repo: str
    repo_subdir: str | None
    branches: list[str | None]
    benchmark_dir: str
    env_dir: str
    results_dir: str
    html_dir: str
    project_url: str | None
    show_commit_url: str | None
    hash_length: int
    dvcs: str | None
    plugins: list[str]
    environment_type: str | None
    pythons: list[str]
    matrix: dict[str, dict[str, _Versions] | _Versions]
    include: list[dict[str, str | float | dict[str, str | float | None] | None]]
    exclude: list[dict[str, _Match | dict[str, _Match]]]
    conda_channels: list[str] | None
    conda_environment_file: str | None
    build_command: _Commands
    install_command: _Commands
    uninstall_command: _Commands
    build_cache_size: int = 2
    install_timeout: _Seconds | None
    default_benchmark_timeout: _Seconds | None
    launch_method: Literal["auto", "spawn", "forkserver", None]
    regressions_first_commits: dict[Regex, str | None]
    regressions_thresholds: dict[Regex, Annotated[float, Field(ge=0)] | Annotated[str, Field(pattern=r"^\d*\.?\d+$")]]


def find_config(start: Path) -> Path:
    """The configuration in `start`, or in the nearest folder above it."""
    for folder in start.resolve(), *start.resolve().parents:
        for name in CONFIG_NAMES:
            if (folder / name).is_file():
                return folder / name
    raise NoConfigError(
        f"there is no asv.conf.json in or above {start.resolve()}. Run `pixtrack init`, or name one with --config"
    )


def load_config(path: Path, repo: str | None, data: dict[str, Any] | None = None) -> Any:
    """asv's object for the file, with its plugins loaded.

    `repo` replaces the repository that it names, and `data` all of its content.
    """
    data = data or read_config(path)
    with calling_asv(path.parent, f"load {path}"):
        conf = Config.from_json(data | ({"repo": repo} if repo else {}))
        Settings.of(conf, path)
        for plugin in conf.plugins:
            try:
                plugin_manager.import_plugin(plugin)
            except ImportError as error:
                raise TrackerError(f"cannot load the plugin {plugin} of {path}: {error}") from error
    return conf


def read_config(path: Path) -> dict[str, Any]:
    try:
        data = json5.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TrackerError(f"{path} is not UTF-8 text. Save it as UTF-8") from error
    except ValueError as error:
        raise TrackerError(f"{path} is not valid JSON: {str(error).replace('<string>:', 'line ')}") from error
    if not isinstance(data, dict) or data.pop("version", None) != Config.api_version:
        raise TrackerError(f'{path} is not an asv configuration with "version": {Config.api_version}')
    return data
