# Has a token that can write, so it never checks out or runs the pull request's code.
name: Comment

on:
  workflow_run:
    workflows: [Gate]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

concurrency:
  group: comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: contains(fromJSON('["success", "failure", "cancelled", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The default branch, for the action.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          command: comment
