name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu, binary: larder }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, binary: larder }
          - { os: macos-15, target: aarch64-apple-darwin, binary: larder }
          - { os: macos-15-intel, target: x86_64-apple-darwin, binary: larder }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, binary: larder.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked
      - name: Try the binary, and pack it
        env:
          BINARY: ${{ matrix.binary }}
          TARGET: ${{ matrix.target }}
        run: |
          cp "target/release/$BINARY" .
          "./$BINARY" --selftest
          tar -czf "larder-$TARGET.tar.gz" "$BINARY" README.md LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: larder-${{ matrix.target }}
          path: larder-${{ matrix.target }}.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum larder-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes larder-*.tar.gz SHA256SUMS
