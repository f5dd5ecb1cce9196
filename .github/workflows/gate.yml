# Runs the pull request's code, so it has no token that can write. comment.yml posts its report.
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
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install libjpeg-turbo's headers, for the JPEG decoder
        run: sudo apt-get update -qq && sudo apt-get install -y -qq libjpeg-turbo8-dev
      - uses: ./
