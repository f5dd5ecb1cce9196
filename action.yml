name: pixtrack
description: Tells a pull request whether it made anything slower, and keeps a history of an asv suite

inputs:
  command:
    description: >-
      `gate` judges a pull request, `merge` joins its shards, and `comment` posts the report from a workflow_run workflow.
      `measure` and `publish` are the two halves of a nightly run
    default: gate
  arguments:
    description: More options for that command, quoted as in a shell
    default: ""
  config:
    description: asv's configuration, if it is not asv.conf.json
    default: ""
  base:
    description: For `gate`. Under pull_request, HEAD is the pull request merged into its target, which is HEAD^
    default: HEAD^
  head:
    description: For `gate`
    default: HEAD
  shard:
    description: For `gate` and `measure`, which part of the suite, from 1
    default: "1"
  shards:
    description: For `gate` and `measure`, the number of parts
    default: "1"
  python-version:
    description: The Python that runs pixtrack, 3.11 or later. The project is built with it unless its configuration names another
    default: "3.11"
  token:
    description: For `comment`
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # Apart from the project's own packages. The tracker has no use for the kernels, so they are not compiled.
    - name: Install pixtrack
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/pixtrack-venv"
        CXX=false "$RUNNER_TEMP/pixtrack-venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - if: inputs.command == 'merge' || inputs.command == 'comment' || inputs.command == 'publish'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.command == 'publish' && 'pixtrack-results-*' || 'pixtrack-gate-*' }}
        path: ${{ runner.temp }}/pixtrack-artifacts
        merge-multiple: ${{ inputs.command != 'publish' }}
        run-id: ${{ inputs.command == 'comment' && github.event.workflow_run.id || github.run_id }}
        github-token: ${{ inputs.command == 'comment' && github.event.workflow_run.id && inputs.token || '' }}

    - id: run
      name: Run pixtrack
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.command == 'comment' && inputs.token || '' }}
        PIXTRACK_ARTIFACTS: ${{ runner.temp }}/pixtrack-artifacts
        PIXTRACK_COMMAND: ${{ inputs.command }}
        PIXTRACK_ARGUMENTS: ${{ inputs.arguments }}
        PIXTRACK_CONFIG: ${{ inputs.config }}
        PIXTRACK_BASE: ${{ inputs.base }}
        PIXTRACK_HEAD: ${{ inputs.head }}
        PIXTRACK_SHARD: ${{ inputs.shard }}
        PIXTRACK_SHARDS: ${{ inputs.shards }}
      # The shell would not pass on the signal of a cancelled job, at which `measure` pushes what it has.
      run: |
        exec "$RUNNER_TEMP/pixtrack-venv/bin/python" -I -m pixtrack.action

    - if: ${{ !cancelled() && inputs.command == 'gate' }}
      uses: actions/upload-artifact@v7
      with:
        name: pixtrack-gate-${{ inputs.shard }}
        path: ${{ runner.temp }}/pixtrack-artifacts/gate-${{ inputs.shard }}.json
        if-no-files-found: ignore
        overwrite: true

    # If the push was refused, this is the only copy. `publish` takes it from here.
    - if: ${{ (failure() || cancelled()) && steps.run.outputs.results }}
      uses: actions/upload-artifact@v7
      with:
        name: pixtrack-results-${{ github.job }}-${{ strategy.job-index }}
        path: ${{ steps.run.outputs.results }}
        include-hidden-files: true
        if-no-files-found: ignore
        overwrite: true

    - if: ${{ !cancelled() && steps.run.outputs.site }}
      uses: actions/upload-pages-artifact@v5
      with:
        path: ${{ steps.run.outputs.site }}
