name: Newest JAX

on:
  schedule:
    - cron: "17 5 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  matrix:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "nox[uv]"
      - run: nox -s matrix -- newest
      - run: nox -s tests -- -m thorough
      - name: Show which capabilities this JAX has
        if: ${{ !cancelled() }}
        run: .nox/matrix/bin/jaxcrimes doctor
