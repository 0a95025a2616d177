name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - run: .venv/bin/mypy --platform win32 && .venv/bin/mypy --platform darwin
      - run: pipx install uv && .ci/check-install --wheels

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m venv .venv && python -c "import glob, os; print(os.path.abspath(glob.glob('.venv/[bS]*')[0]))" >> "$GITHUB_PATH"
      - run: python -m pip install uv pipx --editable ".[dev]"
      - run: python .ci/check-install
      # The parts that depend on the system. The rest, with the real hosts and PostgreSQL, runs above.
      - run: python -m pytest -n 2 tests/release tests/doors/client tests/doors/daemon tests/notes tests/edits
        env:
          CI: "" # so that a missing PostgreSQL is a skip
