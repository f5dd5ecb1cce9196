"""Runs uv with the user's index settings. It reads its own by itself, but none of pip's."""

import configparser
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from uv import find_uv_bin

from pixtrack.errors import TrackerError

# Each of pip's settings, with uv's variable for it, and what separates several values there.
_VARIABLES = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "build-constraint": ("UV_BUILD_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "client-cert": ("SSL_CLIENT_CERT", " "),
    "proxy": ("ALL_PROXY", " "),
}
# These serve the user's own uv commands, and would aim ours elsewhere.
_NOT_FOR_US = {"UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_PROJECT", "UV_WORKING_DIR", "UV_LOCKED", "UV_FROZEN"}
_NOT_WITH_PYLOCK = {"UV_CONSTRAINT", "UV_OVERRIDE"}  # uv refuses them


def command(arguments: Sequence[str | Path], environ: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The command line, and the variables to run it with."""
    pip = _pip_settings(environ)
    if "UV_DEFAULT_INDEX" in environ or _has_own_index(environ):
        pip.pop("index-url", None)
    variables = {"UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1"}
    for setting, (name, separator) in _VARIABLES.items():
        values = pip.get(setting, "").split()
        if setting in ("extra-index-url", "find-links"):
            values = [each for each in map(os.path.expanduser, values) if not _is_missing(each)]  # pip only warns.
        if values:
            variables[name] = separator.join(values)
    if "UV_EXTRA_INDEX_URL" in variables.keys() - environ.keys():
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip takes the best version of all its indexes.
    line = [find_uv_bin(), *map(str, arguments)]
    resolves = line[1] in ("build", "export", "lock") or line[1:3] == ["pip", "install"]
    if resolves and pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        line.append("--no-index")
    unwanted = _NOT_FOR_US | (_NOT_WITH_PYLOCK if any(each.endswith("/pylock.toml") for each in line) else set())
    return line, {name: value for name, value in (variables | dict(environ)).items() if name not in unwanted}


def _pip_settings(environ: Mapping[str, str]) -> dict[str, str]:
    """What holds for `pip install`, in the order that pip's manual gives under "Configuration"."""
    home, named = _home(environ), environ.get("PIP_CONFIG_FILE", "")
    system = [Path(each, "pip") for each in (environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)]
    user = [home / ".pip", _config_home(environ) / "pip", home / "Library/Application Support/pip"]
    folders = [*system, Path("/etc"), *([] if Path(named).is_file() else user), Path(sys.prefix)]
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read([] if named == os.devnull else [*(folder / "pip.conf" for folder in folders), named], "utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        raise TrackerError(f"cannot read pip's settings: {error}") from error
    settings = [item for section in ("global", "install") if section in parser for item in parser.items(section)]
    settings += [(name[4:], value) for name, value in environ.items() if name.startswith("PIP_") and value]
    return {name.lower().replace("_", "-").removeprefix("--"): value for name, value in settings}


def _has_own_index(environ: Mapping[str, str]) -> bool:
    """Whether the user's uv.toml names one. A variable would override that."""
    files = Path(environ.get("UV_CONFIG_FILE") or _config_home(environ) / "uv/uv.toml"), Path("/etc/uv/uv.toml")
    return any(file.is_file() and b"index" in file.read_bytes() for file in files)


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def _config_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("XDG_CONFIG_HOME") or _home(environ) / ".config")


def _is_missing(location: str) -> bool:
    url = urlsplit(location)
    return url.scheme in ("", "file") and not Path(url2pathname(url.path)).exists()
