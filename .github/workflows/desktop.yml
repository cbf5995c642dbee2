# UNTESTED: actionlint accepts this workflow, but it has never run, and no build has been made for Windows or macOS.
name: Desktop builds

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, display: xvfb-run -a }
          - { os: windows-latest }
          - { os: macos-latest }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Qt's system libraries and the CPU build of torch
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          xargs sudo apt-get install -y < packaging/debian-packages.txt
          pip install --no-deps torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
      - run: pip install torch==2.13.0 pyinstaller ".[test]"
      - run: python packaging/desktop/build.py
      - run: ${{ matrix.display }} python -m pytest packaging/desktop/launch_test.py
        env:
          CI: "" # or a missing Orthanc would fail the PACS test on Windows and macOS, instead of skipping it
      - uses: actions/upload-artifact@v4
        with:
          name: brats-viewer-${{ runner.os }}
          path: dist/brats-viewer-*
