"""What a conda environment is to hold, the tool that makes it, and the same packages from PyPI where there is none."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import BaseModel

from pixtrack.environments.survey import text_of
from pixtrack.errors import TrackerError
from pixtrack.storage import documents

TYPES = "conda", "mamba", "rattler"

_SPEC = re.compile(r"(?:.*::)?([\w.-]+)\s*([<>=!~]*)\s*([\w.*+]*(?:,[<>=!~]+[\w.*+]+)*)")
_ON_PYPI_AS = {
    "matplotlib-base": "matplotlib",
    "msgpack-python": "msgpack",
    "opencv": "opencv-python",
    "pytables": "tables",
    "python-build": "build",
    "pytorch": "torch",
    "pytorch-cpu": "torch",
}
# The interpreter, compilers and native libraries, which the system or the wheels provide.
_NOT_PYTHON = re.compile(
    r"python(_abi)?|(.*-)?compilers?|(gcc|gxx|gfortran|clang|clangxx)(_.*)?|rust|make|pkg-config|ccache|"
    r"(lib)?(open|c)?blas|liblapack|(no)?mkl|llvm-openmp|libgomp|hdf5|zlib"
)


class _EnvironmentFile(BaseModel):
    channels: list[str] = []
    dependencies: list[str | dict[str, list[str]]] = []


@dataclass(frozen=True)
class CondaPackages:
    channels: list[str]
    specs: list[str]
    pip: list[str]  # lines of a requirements file


def packages(channels: Sequence[str], specs: Sequence[str], file: Path | None) -> CondaPackages:
    """With those of an environment.yml, if there is one. Its Python gives way, and so does the project itself."""
    listed = _EnvironmentFile()
    if file:
        try:
            listed = documents.parse(_EnvironmentFile, yaml.safe_load(text_of(file)), file)
        except yaml.YAMLError as error:
            raise TrackerError(f"{file} is not valid YAML: {error}") from error
    own = [each for each in listed.dependencies if isinstance(each, str) and _parse(each)[0] != "python"]
    pip = [line for each in listed.dependencies if isinstance(each, dict) for line in each.get("pip", [])]
    return CondaPackages(
        list(dict.fromkeys(each for each in (*listed.channels, *channels, "conda-forge") if each != "nodefaults")),
        [*own, *specs],
        [line for line in pip if not re.match(r"(-e\s+|--editable\s+)?\.", line)],
    )


def find_tool(wanted: str) -> str | None:
    """The program of that name, or else another that installs the same packages."""
    names = ["mamba", os.environ.get("MAMBA_EXE"), "micromamba"]
    conda = [os.environ.get("CONDA_EXE"), "conda"]
    found = map(shutil.which, filter(None, [*conda, *names] if wanted == "conda" else [*names, *conda]))
    return next(filter(None, found), None)


def create_command(tool: str, prefix: Path, python: str, wanted: CondaPackages) -> list[str]:
    channels = [f"--channel={each}" for each in wanted.channels]
    return [tool, "create", "--yes", f"--prefix={prefix}", *channels, f"python={python}", "pip", *wanted.specs]


def from_pypi(specs: Iterable[str]) -> list[str]:
    """Requirements that stand in for conda's packages."""
    requirements = []
    for name, operator, version in map(_parse, specs):
        series = version.rstrip(".*")
        wanted = "" if not series else f"=={series}.*" if operator in ("", "=") else operator + version
        if not _NOT_PYTHON.fullmatch(name):
            requirements.append(_ON_PYPI_AS.get(name, name) + wanted)
    return requirements


def _parse(spec: str) -> tuple[str, str, str]:
    """The name, the first operator and the rest of the version. The channel and the build string are dropped."""
    if not (found := _SPEC.match(spec)):
        raise TrackerError(f"{spec!r} does not name a conda package")
    return found[1].lower(), found[2], found[3]
