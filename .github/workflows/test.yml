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
        # x86-64 and Arm, on Linux; then macOS on Arm, and Windows.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      LANEFOLD_TEST_SAMPLE: 1
    steps:
      - uses: actions/checkout@v7
      # The compiler's wording is in the snapshots of tests/mistakes.
      - run: rustup toolchain install 1.95.0 --profile minimal --no-self-update
      - run: cargo +1.95.0 test --workspace --features avx512,ndarray,arrow,precompile-f32
