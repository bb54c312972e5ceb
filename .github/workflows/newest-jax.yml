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
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install bubblewrap, and let it make the namespaces that Ubuntu restricts
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: pip install "nox[uv]"
      - run: nox -s matrix -- newest
      - run: nox -s tests -- -m thorough
      - name: Show which capabilities this JAX has
        if: ${{ !cancelled() }}
        run: .nox/matrix/bin/jaxcrimes doctor
