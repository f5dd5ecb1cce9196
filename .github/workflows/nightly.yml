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
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: ./
        with:
          command: measure
          config: ${{ matrix.config }}
          arguments: --env ${{ matrix.env }} --budget 90

  publish:
    needs: measure
    # A failed benchmark belongs on the site too.
    if: ${{ !cancelled() && needs.measure.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: ./
        with:
          command: publish

  deploy:
    needs: publish
    # A refused push fails `publish`, with the site complete.
    if: ${{ !cancelled() && needs.publish.result != 'skipped' }}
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
        uses: actions/deploy-pages@v5
