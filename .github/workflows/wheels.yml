name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # One abi3 wheel for each platform serves every Python from 3.11 on.
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: pipx run cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: cp311-manylinux_* cp311-macosx_*
          # libjpeg-turbo is linked in statically. The distributions' own builds are too old, or for too new a macOS.
          CIBW_BEFORE_ALL_LINUX: dnf install -y --enablerepo=powertools nasm && sh {project}/tools/build-libjpeg.sh /tmp/jpeg
          CIBW_BEFORE_ALL_MACOS: MACOSX_DEPLOYMENT_TARGET=11.0 sh {project}/tools/build-libjpeg.sh /tmp/jpeg
          # -S leaves out the line tables, which are larger than the code.
          CIBW_ENVIRONMENT: PIXPREP_REQUIRE_NATIVE=1 CPPFLAGS=-I/tmp/jpeg/include LDFLAGS="-L/tmp/jpeg/lib -Wl,-S"
          CIBW_BEFORE_TEST: pip install -r {project}/tools/property-tests.txt
          CIBW_TEST_COMMAND: >-
            python -c "import pixprep._jpeg" && cd {project} && python -m pytest -m property tests/pixprep
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist/*.tar.gz
