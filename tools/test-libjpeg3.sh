#!/bin/sh
# Runs the JPEG tests against libjpeg-turbo 3, which the wheels bundle and most distributions lack. It takes the
# library from conda-forge with micromamba, and compiles only the decoder, beside a copy of the built package.
# Usage: test-libjpeg3.sh PYTHON [PYTEST ARGUMENTS]
set -eu
python=$1
shift
folder=$PWD/build/libjpeg3
prefix=$folder/prefix

[ -f "$prefix/include/jpeglib.h" ] ||
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "libjpeg-turbo=3"
rm -rf "$folder/pixprep"
cp -R src/pixprep "$folder"
headers=$("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")
${CXX:-c++} -std=c++17 -O1 -shared -fPIC -DPy_LIMITED_API=0x030B0000 -I"$prefix/include" -I"$headers" \
    -Isrc/pixprep/_native src/pixprep/_native/jpeg/*.cpp -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -ljpeg \
    -o "$folder/pixprep/_jpeg.abi3.so"

export PYTHONPATH="$folder"
"$python" -c "import pixprep; assert pixprep.info()['jpeg'].startswith('libjpeg-turbo 3'), pixprep.info()"
exec "$python" -m pytest tests/pixprep/io/test_jpeg.py -k "not reference and not baseline and not avx512 and not 1t" "$@"
