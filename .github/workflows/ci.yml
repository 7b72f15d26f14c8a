name: CI

on:
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    # Debian has a plain Chromium package, where Ubuntu has only a snap.
    container: node:${{ matrix.node }}-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          # The install from git clones this checkout.
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      # With it .ci/run also tests on the real servers, which is enough on one Node version.
      - if: matrix.node == 24
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run

  # The tests of the commands use POSIX signals and tools, so here those of the libraries run, and then the commands.
  platforms:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm test -- packages/
      - run: npm run demo
      - run: npm run install-cli
      - run: callward demo
