name: pixtrack
description: Tells a pull request whether it made anything slower, and keeps a history of an asv suite

inputs:
  command:
    description: >-
      `gate` judges a pull request, `merge` joins its shards, and `comment` posts the report from a workflow_run workflow.
      `measure` and `publish` are the two halves of a nightly run, and `deploy` puts its site on GitHub Pages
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
  site:
    description: For `deploy`, the output of `publish`
    default: ""
  token:
    description: For `comment` and `deploy`
    default: ${{ github.token }}

outputs:
  site:
    description: From `publish`, the number of the artifact that holds the site
    value: ${{ steps.site.outputs.artifact-id }}
  url:
    description: From `deploy`, the site's address
    value: ${{ steps.run.outputs.url }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # Apart from the project's own packages. The tracker has no use for the kernels, so they are not compiled.
    # In a container or on a self-hosted runner, that Python lies elsewhere than it was built for, and must be told where
    # its own library is. That folder goes last, behind the one of any Python that the job has set up for the project.
    - name: Install pixtrack
      shell: bash
      env:
        PIXTRACK_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PIXTRACK_PYTHON%/bin/*}/lib"
        "$PIXTRACK_PYTHON" -I -m venv "$RUNNER_TEMP/pixtrack-venv"
        CXX=false "$RUNNER_TEMP/pixtrack-venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    # A hosted runner is this job's alone. Elsewhere the kernel's settings are not ours to change, and `explain` says what it lacks.
    - if: contains(inputs.arguments, '--explain') && runner.environment == 'github-hosted' && runner.os == 'Linux'
      name: Let perf sample native code
      shell: bash
      continue-on-error: true
      run: |
        sudo -n sysctl kernel.perf_event_paranoid=2
        perf --version || { sudo -n apt-get update -qq && sudo -n apt-get install -y -qq "linux-tools-$(uname -r)"; }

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
        PIXTRACK_PYTHON: ${{ steps.python.outputs.python-path }}
        GITHUB_TOKEN: ${{ (inputs.command == 'comment' || inputs.command == 'deploy') && inputs.token || '' }}
        PIXTRACK_ARTIFACTS: ${{ runner.temp }}/pixtrack-artifacts
        PIXTRACK_COMMAND: ${{ inputs.command }}
        PIXTRACK_ARGUMENTS: ${{ inputs.arguments }}
        PIXTRACK_CONFIG: ${{ inputs.config }}
        PIXTRACK_BASE: ${{ inputs.base }}
        PIXTRACK_HEAD: ${{ inputs.head }}
        PIXTRACK_SHARD: ${{ inputs.shard }}
        PIXTRACK_SHARDS: ${{ inputs.shards }}
        PIXTRACK_SITE: ${{ inputs.site }}
      # The shell would not pass on the signal of a cancelled job, at which `measure` pushes what it has.
      run: |
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PIXTRACK_PYTHON%/bin/*}/lib"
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

    # Pages takes a tar file. actions/upload-pages-artifact would make it, but cannot replace the one of an earlier attempt.
    - if: ${{ !cancelled() && steps.run.outputs.site }}
      name: Pack the site
      shell: bash
      env:
        SITE: ${{ steps.run.outputs.site }}
      run: |
        tar -chf "$RUNNER_TEMP/artifact.tar" -C "$SITE" .

    - id: site
      if: ${{ !cancelled() && steps.run.outputs.site }}
      uses: actions/upload-artifact@v7
      with:
        name: github-pages
        path: ${{ runner.temp }}/artifact.tar
        retention-days: 1
        overwrite: true
