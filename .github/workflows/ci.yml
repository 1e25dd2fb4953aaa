name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1" # weekly; nothing is pinned, so this meets each dependency's newest release

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      CI: "" # so that a test skips if its browser or compiler is missing; the job `everything` has them all
      PYTHONUTF8: "1" # the tests write their own files as UTF-8
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: The README's test command
        if: runner.os != 'Windows'
        run: python3 -m venv .venv && .venv/bin/pip install -q -e ".[test]" && .venv/bin/pytest -n auto
      - name: The same, as Windows spells it
        if: runner.os == 'Windows'
        run: python -m venv .venv && .venv/Scripts/pip install -q -e ".[test]" && .venv/Scripts/pytest -n auto

  everything:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: HOME=/root .ci/run # Firefox will not start as root in the runner's HOME, which another user owns
