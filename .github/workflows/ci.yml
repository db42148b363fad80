name: CI

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  workflow_call:

permissions: {}

concurrency:
  group: ci-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write # the baseline, on a push
      pull-requests: write # the verdict's comment
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Let the test under act make a network of its own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Judge this project with its own action
        if: ${{ !cancelled() }}
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          baseline: auto
          accept-weakening: ${{ contains(github.event.pull_request.labels.*.name, 'accept-weakening') }}

  # The command and the action judge the example shop on each other system.
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, ubuntu-24.04-arm, windows-latest]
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
      - uses: ./composite # zizmor: ignore[self-repository] as above
        with: {working-directory: examples/shop, comment: "off", accept-weakening: true}
      - if: runner.os == 'Linux'
        uses: ./ # zizmor: ignore[self-repository] as above
        with: {working-directory: examples/shop, comment: "off", accept-weakening: true}
