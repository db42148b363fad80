name: CI

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  workflow_call:

permissions: {}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write # the verdict's comment
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run
      - name: Judge this project with its own action
        if: ${{ !cancelled() }}
        uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          accept-weakening: ${{ contains(github.event.pull_request.labels.*.name, 'accept-weakening') }}
