name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run

  # Nobody has seen this job run, so its failure fails nothing. Once it passes, remove continue-on-error.
  other-systems:
    name: ${{ matrix.os }} (not yet run)
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install --editable ".[test]"
      - run: reorderlib init ../workspace
      - run: reorderlib run --workspace ../workspace --profile smoke
      - run: python -m pytest -m "not slow"
        env:
          PYTHONUTF8: "1"  # the tests, unlike the library, read and write files in the default encoding
