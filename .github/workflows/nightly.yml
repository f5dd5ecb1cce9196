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
      - name: Install libjpeg-turbo's headers, for the JPEG decoder
        run: sudo apt-get update -qq && sudo apt-get install -y -qq libjpeg-turbo8-dev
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
    outputs:
      site: ${{ steps.publish.outputs.site }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - id: publish
        uses: ./
        with:
          command: publish

  deploy:
    needs: publish
    # A refused push fails `publish`, with the site complete.
    if: ${{ !cancelled() && needs.publish.outputs.site }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # Each deployment needs a commit of its own. It is on no branch.
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.url }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: deployment
        uses: ./
        with:
          command: deploy
          site: ${{ needs.publish.outputs.site }}
