"""An asv project: its configuration, repository, environments and site."""

import copy
import functools
import json
from pathlib import Path
from typing import Any

import json5
from asv import environment
from asv.commands.publish import Publish
from asv.config import Config
from asv.plugin_manager import plugin_manager
from asv.repo import get_repo

from pixtrack import asv_plugin
from pixtrack.asvlink.calls import calling_asv
from pixtrack.errors import TrackerError
from pixtrack.vcs import git

_CONFIG_NAMES = ("asv.conf.json", "asv.conf.jsonc")
_JSON_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}
_ASV_TYPES: dict[str, type] = {
    **dict.fromkeys(("project", "repo", "benchmark_dir", "env_dir", "results_dir", "html_dir"), str),
    **dict.fromkeys(("branches", "plugins", "include", "exclude"), list),
    **dict.fromkeys(("matrix", "pixtrack"), dict),
}
_SETTING_TYPES: dict[str, type] = {"environments": dict, "library": list, "peers": str, "libraries": list}


def find_config(start: Path) -> Path:
    """The configuration in `start`, or in the nearest folder above it."""
    for folder in start.resolve(), *start.resolve().parents:
        for name in _CONFIG_NAMES:
            if (folder / name).is_file():
                return folder / name
    raise TrackerError(f"there is no asv.conf.json in or above {start.resolve()}. Name one with --config")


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
    settings = data.setdefault("pixtrack", {})
    _check_types(settings, _SETTING_TYPES, f'under "pixtrack" in {path}')
    for alias, requirements in settings.get("environments", {}).items():
        if not isinstance(requirements, dict):
            raise TrackerError(f'the alias {alias!r} in {path} must name requirements, as in {{"numpy": "1.26.4"}}')
    return data


def _check_types(data: dict[str, Any], kinds: dict[str, type], where: str) -> None:
    for key, kind in kinds.items():
        if not isinstance(data.get(key, kind()), kind):
            raise TrackerError(f'"{key}" {where} must be {_JSON_NAMES[kind]}, got {json.dumps(data[key])}')


class Project:
    def __init__(self, config: Path, repo: str | None = None) -> None:
        """`repo` replaces the repository that the configuration names."""
        self.config = config.absolute()
        self.root = self.config.parent
        data = _read_config(self.config)
        self.settings: dict[str, Any] = data["pixtrack"]
        with calling_asv(self.root, f"load {self.config}"):
            self.conf = Config.from_json(data | ({"repo": repo} if repo else {}))
            for plugin in self.conf.plugins:
                try:
                    plugin_manager.import_plugin(plugin)
                except ImportError as error:
                    raise TrackerError(f"cannot load the plugin {plugin} of {self.config}: {error}") from error
        self.benchmark_dir: Path = (self.root / self.conf.benchmark_dir).resolve()
        self.results_dir: Path = self.root / self.conf.results_dir
        self.html_dir: Path = self.root / self.conf.html_dir
        self.env_dir: Path = self.root / self.conf.env_dir

    @functools.cached_property
    def repo(self) -> Any:
        """asv's repository object. A remote repository is mirrored, and brought up to date."""
        git.require_git()
        with calling_asv(self.root, f"open the git repository {self.conf.repo!r} that {self.config} names"):
            repo = get_repo(self.conf)
            repo.pull()
        return repo

    @property
    def repo_dir(self) -> Path:
        return Path(self.repo._path)

    def environments(self, names: list[str]) -> list[Any]:
        """Those named, by asv's name or an alias. Given none, the first alias, or else all of them."""
        with calling_asv(self.root, "list the environments") as warnings:
            known = list(environment.get_environments(self.conf, None))
        if not known:
            raise TrackerError("\n".join([f"{self.config} has no environment that can run here", *warnings]))
        aliases = self.settings.get("environments", {})
        chosen: dict[str, Any] = {}
        for name in names or list(aliases)[:1]:
            wanted = aliases.get(name)
            matches = [e for e in known if e.name == name or (wanted and wanted.items() <= e.requirements.items())]
            if not matches:
                choices = ", ".join([*(alias for alias in aliases if alias != name), *(e.name for e in known)])
                raise TrackerError(f"there is no environment {name!r} for this Python. Choose from: {choices}")
            chosen |= {match.name: match for match in matches}
        return list(chosen.values()) or known

    @functools.cached_property
    def branches(self) -> list[str]:
        """The configured branches that this clone has, under names that git resolves.

        asv would look for `master` where none is configured, and crash on one that a CI checkout lacks.
        """
        names = [name or git.main_branch(self.repo_dir) for name in self.conf.branches]
        found = [name for name in names if name and git.find(self.repo_dir, name)]
        local = [n if git.ask(self.repo_dir, "rev-parse", "--verify", "--quiet", n) else f"origin/{n}" for n in found]
        return local or ["HEAD"]

    def publish(self, results_dir: Path) -> list[str]:
        """Write the site, and return asv's warnings."""
        conf = copy.copy(self.conf)
        conf.results_dir, conf.branches = str(results_dir), self.branches
        asv_plugin.setup()
        with calling_asv(self.root, "publish") as warnings:
            Publish.run(conf, pull=False)
        return list(dict.fromkeys(warnings))
