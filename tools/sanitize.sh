#!/bin/sh
# Builds the extensions with Clang under AddressSanitizer and UBSan, and runs the property tests on them.
# It has a copy of the source and an environment of its own, so it can run beside any other target.
# Usage: sanitize.sh PYTHON [PYTEST ARGUMENTS]
set -eu
python=$1
shift
folder=$PWD/build/sanitized

runtime() { clang++ -print-file-name="libclang_rt.asan-$(uname -m).so" 2>/dev/null || true; }
if [ ! -f "$(runtime)" ]; then
    echo "This needs Clang and its sanitizer runtime (Debian, Ubuntu: apt install clang libclang-rt-dev)." >&2
    exit 2
fi

rm -rf "$folder/source"
mkdir -p "$folder/source"
cp -R LICENSE README.md pyproject.toml setup.cfg setup.py src benchmarks "$folder/source"
"$python" -m venv "$folder/venv"
python=$folder/venv/bin/python
install() { "$python" -m pip install --quiet --no-compile --disable-pip-version-check "$@"; }
install -r tools/property-tests.txt
flags="-fsanitize=address,undefined -fno-sanitize-recover=all -shared-libasan -fno-wrapv"
(
    export CC=clang CXX=clang++ CFLAGS="$flags" CXXFLAGS="$flags" LDFLAGS="$flags" PIXPREP_REQUIRE_NATIVE=1
    install --no-deps --force-reinstall "$folder/source"
)

# Python itself is not instrumented, and keeps memory until it exits. A larger quarantine only empties the caches.
export PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=32 LD_PRELOAD="$(runtime)"
"$python" -c "import pixprep._core as core; assert b'__asan_init' in open(core.__file__, 'rb').read()"
exec "$python" -m pytest --capture=sys -m property -k "not reference and not 1t" tests/pixprep "$@"
