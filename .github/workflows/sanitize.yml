# Apart from .ci/run, since building the instrumented kernels takes many minutes.
name: sanitize

on:
  pull_request:
    paths: ["src/pixprep/_native/**", "setup.py"]
  push:
    branches: [main]
    paths: ["src/pixprep/_native/**", "setup.py"]

permissions:
  contents: read

jobs:
  sanitize:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: sudo apt-get update && sudo apt-get install -y clang libclang-rt-dev libjpeg-dev libjpeg-turbo-progs
      - run: make sanitize
