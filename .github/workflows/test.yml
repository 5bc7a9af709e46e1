name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      # Snapshots and fixtures are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: rustup override set 1.95
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: docker build -t larder .
      - run: docker run --rm larder --selftest
      - name: A memory outlives its container
        run: |
          docker run --rm --read-only -v larder:/data larder write "The pool holds 20 connections"
          docker run --rm --read-only -v larder:/data larder search pool | grep "20 connections"
