#!/bin/sh
# Builds the extension with Clang under AddressSanitizer and UBSan, and runs the property tests on it.
# Usage: sanitize.sh PYTHON [PYTEST ARGUMENTS]
set -eu
python=$1
shift
target=$PWD/build/sanitized

runtime() { clang++ -print-file-name="libclang_rt.asan-$(uname -m).so" 2>/dev/null || true; }
if [ ! -f "$(runtime)" ]; then
    echo "This needs Clang and its sanitizer runtime (Debian, Ubuntu: apt install clang libclang-rt-dev)." >&2
    exit 2
fi

flags="-fsanitize=address,undefined -fno-sanitize-recover=all -shared-libasan -fno-wrapv"
CC=clang CXX=clang++ CFLAGS="$flags" CXXFLAGS="$flags" LDFLAGS="$flags" PIXPREP_REQUIRE_NATIVE=1 \
    "$python" -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$target" .

# Python itself is not instrumented, and keeps memory until it exits.
export PYTHONPATH="$target" PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD="$(runtime)"
"$python" -c "import pixprep._core as core; assert b'__asan_init' in open(core.__file__, 'rb').read()"
exec "$python" -m pytest --capture=sys -m property -k "not reference and not 1t" tests/pixprep "$@"
