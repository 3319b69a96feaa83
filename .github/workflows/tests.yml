# Runs the tests on each supported system, and builds the wheels. A published release gets the wheels as files.
name: tests

on:
  pull_request:
    paths-ignore: ["reports/leaderboard/**"]
  push:
    branches: [main]
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
        python: ["3.11", "3.12", "3.13", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt

      - run: make --keep-going test test-reruns test-upkeep

  oldest:
    strategy:
      fail-fast: false
      matrix:
        include:
          - compiler: g++-11
            packages: g++-11
            python: "3.11"
            target: test-lowest
          - compiler: clang++-14 -stdlib=libc++
            packages: clang-14 libc++-14-dev libc++abi-14-dev
            python: "3.14"
            target: test
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      CXX: ${{ matrix.compiler }}
      PACKAGES: ${{ matrix.packages }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      - name: Install the compiler
        run: |
          sudo apt-get update
          xargs sudo apt-get install --yes <<<"$PACKAGES"

      - run: make "$TARGET"

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Build and test the wheels
        run: |
          python -m pip install cibuildwheel==4.4.0
          python -m cibuildwheel --output-dir dist

      - uses: actions/upload-artifact@v7
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error

  release:
    if: ${{ github.event_name == 'release' }}
    needs: [test, wheels]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: wheels-*
          merge-multiple: true
          path: dist

      - name: Attach the wheels to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.event.release.tag_name }}
        run: gh release upload "$TAG" dist/*.whl
