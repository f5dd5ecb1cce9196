#!/bin/sh
# Makes sure of actionlint, for the tests of the workflows. Usage: install-actionlint.sh VENV
set -e
venv=$(cd "$1" && pwd)
if command -v actionlint >/dev/null || [ -x "$venv/bin/actionlint" ]; then
    exit 0
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$venv/actionlint" --channel conda-forge actionlint
    ln -s ../actionlint/bin/actionlint "$venv/bin/actionlint"
elif command -v go >/dev/null; then
    GOBIN="$venv/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
else
    echo "The tests of the workflows need actionlint on PATH, or micromamba or go to install it with" >&2
    exit 1
fi
