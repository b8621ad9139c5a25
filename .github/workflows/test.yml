name: Test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # The linters' verdicts depend on their versions, so the distribution is fixed.
  lint-and-test:
    runs-on: ubuntu-latest
    container: debian:bookworm
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git
      - uses: actions/checkout@v4
      # For CRoaring, ruff and PostgreSQL 18, which come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run --full

  versions:
    name: PostgreSQL ${{ matrix.version }}
    runs-on: ubuntu-latest
    container: debian:bookworm
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        version: [14, 15, 16, 17, 18]
    steps:
      - uses: actions/checkout@v4
      - name: Add PostgreSQL's own package source
        run: |
          apt-get update
          apt-get install --yes ca-certificates gnupg postgresql-common
          /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
      - run: scripts/test-version ${{ matrix.version }}
