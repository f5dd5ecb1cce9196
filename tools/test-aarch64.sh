#!/bin/sh
# Cross-compiles the extension for aarch64, and runs the property tests on it under qemu-user.
# It needs Debian, whose arm64 Python it unpacks into build/. Usage: test-aarch64.sh PYTHON [PYTEST ARGUMENTS]
set -eu
python=$1
shift
root=$PWD/build/aarch64

if ! command -v aarch64-linux-gnu-g++ >/dev/null || ! command -v qemu-aarch64 >/dev/null; then
    echo "This needs a cross compiler and qemu: apt install g++-aarch64-linux-gnu qemu-user" >&2
    exit 2
fi

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$root/apt" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt" -o Debug::NoLocking=1 "$@"
}
arm_python() { qemu-aarch64 -L "$root" "$root/usr/bin/python3" "$@"; }
install() { "$python" -m pip install --quiet --disable-pip-version-check --upgrade --target "$root/site" "$@"; }

if [ ! -d "$root/site/pytest" ]; then
    mkdir -p "$root/apt/lists/partial" "$root/apt/archives/partial"
    arm_apt update
    arm_apt install --yes --download-only --no-install-recommends python3 libpython3-dev libstdc++6
    for package in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
    install --only-binary :all: --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --python-version "$(arm_python -c 'import sys; print("%d.%d" % sys.version_info[:2])')" \
        -r tools/property-tests.txt
fi

CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ CPPFLAGS="-idirafter $root/usr/include" \
    _PYTHON_HOST_PLATFORM=linux-aarch64 PIXPREP_REQUIRE_NATIVE=1 install --no-deps .
PYTHONPATH="$root/site" arm_python -m pytest -m property -k "not reference and not 1t" tests/pixprep "$@"
