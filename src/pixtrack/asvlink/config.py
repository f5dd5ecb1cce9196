"""Finds, reads and checks asv's configuration, and pixtrack's settings within it."""

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import json5
from asv.config import Config
from asv.plugin_manager import plugin_manager

from pixtrack.asvlink.calls import calling_asv
from pixtrack.errors import TrackerError

_CONFIG_NAMES = ("asv.conf.json", "asv.conf.jsonc")
_JSON_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}
_ASV_TYPES: dict[str, type] = {
    **dict.fromkeys(("project", "repo", "benchmark_dir", "env_dir", "results_dir", "html_dir"), str),
    **dict.fromkeys(("branches", "plugins", "include", "exclude"), list),
    **dict.fromkeys(("matrix", "pixtrack"), dict),
}
_SETTING_TYPES: dict[str, type] = {
    "environments": dict,
    "library": list,
    "headline": list,
    "peers": str,
    "libraries": list,
}


@dataclasses.dataclass(frozen=True)
class Settings:
    """What stands under "pixtrack", a key that asv ignores."""

    environments: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)  # requirements, by alias
    library: list[str] = dataclasses.field(default_factory=list)  # the paths that can change a result
    headline: list[str] = dataclasses.field(default_factory=list)  # the patterns of `run --headline`
    peers: str | None = None  # the configuration that holds the contests
    libraries: list[str] = dataclasses.field(default_factory=list)  # the modules that compete in them

    @classmethod
    def of(cls, conf: Any, path: Path) -> Self:
        """`conf` is asv's object for the file at `path`."""
        data = getattr(conf, "pixtrack", {})
        _check_types(data, _SETTING_TYPES, f'under "pixtrack" in {path}')
        for alias, requirements in data.get("environments", {}).items():
            if not isinstance(requirements, dict):
                raise TrackerError(f'the alias {alias!r} in {path} must name requirements, as in {{"numpy": "1.26.4"}}')
        for pattern in data.get("headline", []):
            try:
                re.compile(pattern)
            except (re.error, TypeError) as error:
                raise TrackerError(
                    f'{pattern!r} under "headline" in {path} is not a regular expression: {error}'
                ) from None
        return cls(**{key: data[key] for key in _SETTING_TYPES if key in data})


def find_config(start: Path) -> Path:
    """The configuration in `start`, or in the nearest folder above it."""
    for folder in start.resolve(), *start.resolve().parents:
        for name in _CONFIG_NAMES:
            if (folder / name).is_file():
                return folder / name
    raise TrackerError(f"there is no asv.conf.json in or above {start.resolve()}. Name one with --config")


def load_config(path: Path, repo: str | None) -> Any:
    """asv's object for the file, with its plugins loaded. `repo` replaces the repository that it names."""
    data = _read_config(path)
    with calling_asv(path.parent, f"load {path}"):
        conf = Config.from_json(data | ({"repo": repo} if repo else {}))
        for plugin in conf.plugins:
            try:
                plugin_manager.import_plugin(plugin)
            except ImportError as error:
                raise TrackerError(f"cannot load the plugin {plugin} of {path}: {error}") from error
    return conf


def _read_config(path: Path) -> dict[str, Any]:
    try:
        data = json5.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TrackerError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise TrackerError(f"{path} is not valid JSON: {str(error).replace('<string>:', 'line ')}") from error
    if not isinstance(data, dict) or data.pop("version", None) != Config.api_version:
        raise TrackerError(f'{path} is not an asv configuration with "version": {Config.api_version}')
    _check_types(data, _ASV_TYPES, f"in {path}")
    return data


def _check_types(data: Mapping[str, Any], kinds: Mapping[str, type], where: str) -> None:
    for key, kind in kinds.items():
        if not isinstance(data.get(key, kind()), kind):
            raise TrackerError(f'"{key}" {where} must be {_JSON_NAMES[kind]}, got {json.dumps(data[key])}')
