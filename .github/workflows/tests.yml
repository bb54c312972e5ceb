name: Tests

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: |
            3.11
            3.13
      - name: Install bubblewrap, and let it make the namespaces that Ubuntu restricts
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install "nox[uv]"
      - name: The first steps of a learner
        run: |
          pip install .
          jaxcrimes doctor
          jaxcrimes kata 3
          jaxcrimes docs --strict --out build/site
        shell: bash
      # The other folders' tests use signals, pseudo-terminals and the Linux sandbox.
      - run: >-
          nox -s tests -- tests/grading/test_katas.py tests/cli/test_learner.py
          tests/assertion tests/shape_tracker tests/diagnosis
