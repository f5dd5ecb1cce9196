#!/bin/sh
# Builds libjpeg-turbo as a static library for the wheels, and adds its licence to ours. Needs CMake, and NASM on x86-64.
# Usage: build-libjpeg.sh PREFIX
set -eu
version=3.1.2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet --depth 1 --branch "$version" https://github.com/libjpeg-turbo/libjpeg-turbo "$work/source"
cmake -S "$work/source" -B "$work/build" -DCMAKE_INSTALL_PREFIX="$1" -DCMAKE_INSTALL_LIBDIR=lib \
    -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DREQUIRE_SIMD=ON -DCMAKE_POSITION_INDEPENDENT_CODE=ON
cmake --build "$work/build" --parallel --target install
cp "$work/source/src/jpegint.h" "$1/include"
cat "$work/source/LICENSE.md" "$work/source/README.ijg" >"$(dirname "$0")/../LICENSE.libjpeg-turbo"
