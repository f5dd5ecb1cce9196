name: Gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: PIXPREP_BUILD_CACHE="$PWD/.asv/objects" pip install .
      # HEAD is the pull request merged into its target, so its first parent is the base.
      - run: pixtrack gate HEAD^ HEAD --markdown "$GITHUB_STEP_SUMMARY" --json "$RUNNER_TEMP/gate.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: ${{ runner.temp }}/gate.json
          if-no-files-found: ignore
