"""Builds the extensions. The core has its shared sources once, and each kernel once per instruction set.

The JPEG decoder is built where the compiler finds libjpeg-turbo; CPPFLAGS and LDFLAGS can point to it.
PIXPREP_BUILD_CACHE names a folder that keeps object files between builds, keyed by content.
PIXPREP_REQUIRE_NATIVE=1 makes a failed compile fatal; without it the package falls back to NumPy.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

NATIVE = Path("src/pixprep/_native")
KERNELS = NATIVE / "kernels"
JPEG = NATIVE / "jpeg"
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))

# Contraction is off so that the compiler fuses a multiply and an add only where a kernel asks for it.
FLAGS = ["-std=c++17", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
# Line tables, from which `pixtrack explain` tells inlined functions apart. The machine code is the same without them.
FLAGS += ["-g1"]
# Unaligned, a kernel's speed moves by a tenth whenever the code that is linked before it changes in size.
FLAGS += ["-falign-functions=64", "-falign-loops=32"]
FLAGS += ["-pthread", "-Wall", "-Wextra", "-DPy_LIMITED_API=0x030B0000", f"-I{NATIVE}"]
# Optimising instrumented kernels takes minutes, which is more than it saves their tests.
KERNEL_FLAGS = ["-O0"] if "-fsanitize" in os.environ.get("CXXFLAGS", "") else []
ISA_FLAGS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    ISA_FLAGS["avx2"] = ["-mavx2", "-mfma", "-mf16c"]
    ISA_FLAGS["avx512"] = [*ISA_FLAGS["avx2"], *(f"-mavx512{part}" for part in ("f", "bw", "dq", "vl", "vnni"))]
    FLAGS.append("-DPIXPREP_X86")


def text_with_headers(source: Path) -> bytes:
    """The source followed by each of our headers that it includes, directly or not."""
    files = [source]
    for file in files:
        for name in re.findall(r'^#include "(.+)"', file.read_text(encoding="utf-8"), re.MULTILINE):
            if NATIVE / name not in files:
                files.append(NATIVE / name)
    return b"\0".join(file.read_bytes() for file in files)


def isas_of(kernel: Path) -> list[str]:
    """Its header says whether it gains from AVX-512."""
    wide = "PIXPREP_DECLARE_WIDE_KERNEL" in kernel.with_suffix(".h").read_text(encoding="utf-8")
    return [isa for isa in ISA_FLAGS if wide or isa != "avx512"]


class BuildPerIsa(build_ext):
    def build_extension(self, ext: Extension) -> None:
        jobs = []
        for source in map(Path, ext.sources):
            if KERNELS in source.parents:
                for isa in isas_of(source):
                    jobs.append((source, [*FLAGS, *KERNEL_FLAGS, *ISA_FLAGS[isa], f"-DPIXPREP_ISA={isa}"]))
            else:
                jobs.append((source, FLAGS))
        toolchain = self.describe_toolchain() + (self.describe_libjpeg() if ext.libraries else "")
        jobs.sort(key=lambda job: -len(text_with_headers(job[0])))  # so that no long one is left to run alone
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(lambda job: self.cached_object(*job, toolchain), jobs))
        self.compiler.link_shared_object(
            objects,
            self.get_ext_fullpath(ext.name),
            libraries=ext.libraries,
            extra_postargs=["-pthread"],
            target_lang="c++",
        )

    def describe_toolchain(self) -> str:
        """Setuptools passes over an optional extension that raises CompileError."""
        if FREE_THREADED:
            raise CompileError("the native core uses Python's limited API, which a free-threaded Python lacks")
        if self.compiler.compiler_type == "msvc":
            raise CompileError("the native core needs GCC's or Clang's vector types, which MSVC lacks")
        command = getattr(self.compiler, "compiler_so_cxx", self.compiler.compiler_so)
        try:
            return f"{command} {subprocess.check_output([*command, '--version'], text=True)}"
        except (OSError, subprocess.CalledProcessError) as error:
            raise CompileError(
                f"cannot run the C++ compiler {command[0]!r}. Install g++ or clang++ "
                "(Debian, Ubuntu: apt install g++ python3-dev; macOS: xcode-select --install)"
            ) from error

    def describe_libjpeg(self) -> str:
        """Its headers set the size of a structure, so an object file is good for one release of them."""
        with tempfile.TemporaryDirectory() as folder:
            source, macros = Path(folder, "probe.cpp"), Path(folder, "macros")
            source.write_text("#include <jconfig.h>\n", encoding="utf-8")
            self.compiler.preprocess(str(source), str(macros), extra_postargs=["-dM"])
            return "".join(sorted(line for line in macros.read_text(encoding="utf-8").splitlines() if "JPEG" in line))

    def cached_object(self, source: Path, flags: list[str], toolchain: str) -> str:
        cache = Path(os.environ.get("PIXPREP_BUILD_CACHE") or self.build_temp)
        key = hashlib.sha256(f"{toolchain} {flags}".encode() + text_with_headers(source)).hexdigest()
        cached = cache / f"{source.stem}-{key[:24]}.o"
        if not cached.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as folder:
                (built,) = self.compiler.compile([str(source)], output_dir=folder, extra_postargs=flags)
                shutil.move(built, cached)
        return str(cached)


class Wheel(bdist_wheel):
    def finalize_options(self) -> None:
        if FREE_THREADED:
            self.py_limited_api = False  # or it refuses to start
        super().finalize_options()


setup(
    ext_modules=[
        Extension(
            "pixprep._core",
            [str(path) for path in sorted(NATIVE.rglob("*.cpp")) if path.parent != JPEG],
            py_limited_api=True,
            optional=os.environ.get("PIXPREP_REQUIRE_NATIVE") != "1",
        ),
        Extension(
            "pixprep._jpeg",
            [str(path) for path in sorted(JPEG.glob("*.cpp"))],
            libraries=["jpeg"],
            py_limited_api=True,
            optional=True,
        ),
    ],
    cmdclass={"build_ext": BuildPerIsa, "bdist_wheel": Wheel},
)
