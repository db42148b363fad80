name: CI

on:
  push:
    branches: [main]
  pull_request:
    # `edited` is the only event for a change of the base branch.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  workflow_dispatch:
  workflow_call:

permissions: {}

concurrency: # Only a new commit on a pull request cancels a run.
  group: >-
    ci-${{ contains(fromJSON('["opened", "synchronize"]'), github.event.action)
    && github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-24.04 # .ci/run names its packages
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Let the tests under act make a network of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Prove the change
        if: ${{ !cancelled() }}
        uses: ./prove # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          launcher: env "PATH=$PWD/.venv/bin:$PATH:$PWD/.tools/bin"
      - name: Upload the reports and proofs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: evidence-ladder-reports-tests
          path: |
            reports/junit*.xml
            reports/coverage.xml
            .evidence-ladder/proofs
          include-hidden-files: true
          overwrite: true

  # Users have one job for these two. Here the action itself is the pull request's code,
  # so the job that judges a change must not hold `contents: write`.
  laws: # the required check
    needs: [tests]
    if: always() && (github.event_name == 'pull_request' || github.event_name == 'merge_group')
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        continue-on-error: true # the next step then fails, and says so in its comment
        with:
          pattern: evidence-ladder-reports-*
          path: ${{ runner.temp }}/evidence-ladder
      - uses: ./ # zizmor: ignore[self-repository] as above
        with:
          artifacts: ${{ runner.temp }}/evidence-ladder
          tests-result: ${{ needs.tests.result }}
          baseline: auto

  baseline:
    needs: [tests]
    if: ${{ !cancelled() && (github.event_name == 'push' || github.event_name == 'workflow_dispatch') }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # for the baseline
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: evidence-ladder-reports-*
          path: ${{ runner.temp }}/evidence-ladder
      - uses: ./ # zizmor: ignore[self-repository] as above
        with:
          artifacts: ${{ runner.temp }}/evidence-ladder
          tests-result: ${{ needs.tests.result }}
          baseline: auto

  # The command and the action judge the example shop on each other system.
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, ubuntu-24.04-arm, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    permissions:
      contents: read
    defaults:
      run: {shell: bash, working-directory: examples/shop}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --constraint ../../requirements/dev.txt ../.. pytest pytest-cov
      - run: pytest --junitxml=reports/junit.xml --cov --cov-report=xml:reports/coverage.xml
      - run: evidence-ladder check --base HEAD
      - uses: ./prove # zizmor: ignore[self-repository] as above
        with: {working-directory: examples/shop}
      - uses: ./composite # zizmor: ignore[self-repository] as above
        with: {working-directory: examples/shop, comment: "off", accept-weakening: true}
      - if: runner.os == 'Linux'
        uses: ./ # zizmor: ignore[self-repository] as above
        with: {working-directory: examples/shop, comment: "off", accept-weakening: true}
