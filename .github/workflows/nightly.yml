name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: nightly

jobs:
  measure:
    name: measure (${{ matrix.env }})
    # A run started by hand on another branch would move `nightly` there.
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
    strategy:
      fail-fast: false
      matrix:
        include:
          - { env: core, config: asv.conf.json }
          - { env: numpy1, config: asv.conf.json }
          - { env: vision, config: asv.frameworks.conf.json }
          - { env: tensorflow, config: asv.frameworks.conf.json }
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: PIXPREP_BUILD_CACHE="$PWD/.asv/objects" pip install .
      - run: pixtrack nightly measure --config "$CONFIG" --env "$ENVIRONMENT" --machine github --budget 90
        env:
          CONFIG: ${{ matrix.config }}
          ENVIRONMENT: ${{ matrix.env }}

  publish:
    needs: measure
    # A failed benchmark belongs on the site too.
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - run: pixtrack nightly publish
      - uses: actions/upload-pages-artifact@v3
        with:
          path: html

  deploy:
    needs: publish
    if: ${{ !cancelled() && needs.publish.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
