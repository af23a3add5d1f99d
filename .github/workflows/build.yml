name: Test and pack

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update --no-self-update stable
      - run: cargo test --workspace --locked
      - run: cargo course dist
      - uses: actions/upload-artifact@v4
        with:
          name: mcp-lessons-${{ matrix.os }}
          path: target/dist/mcp-lessons-*
          if-no-files-found: error
