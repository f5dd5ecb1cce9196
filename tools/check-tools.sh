#!/bin/sh
# Says what to install if a tool that the build needs is missing. Usage: check-tools.sh PYTHON CXX
python=$1 compiler=$2

missing() {
    echo "$1" >&2
    echo "  Debian, Ubuntu: apt install $2" >&2
    echo "  macOS: $3" >&2
    exit 1
}

command -v git >/dev/null || missing "git is missing." git "xcode-select --install"
$compiler --version >/dev/null 2>&1 ||
    missing "The C++ compiler ($compiler) is missing. Install one, or name it with CXX=." g++ "xcode-select --install"
echo '#include <jconfig.h>' | $compiler ${CPPFLAGS:-} -E -x c++ - >/dev/null 2>&1 ||
    missing "The headers of libjpeg-turbo are missing. Install them, or name their folder with CPPFLAGS=-I." \
        libjpeg-dev "brew install jpeg-turbo"
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    missing "$python is missing or older than 3.11. Install one, or name it with PYTHON=." python3 "brew install python"
"$python" -c 'import ensurepip' 2>/dev/null ||
    missing "$python cannot make virtual environments." python3-venv "brew install python"
"$python" -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    missing "The headers of $python are missing." python3-dev "brew install python"
