#!/usr/bin/env bash
# Writes to dist/ the source archive, a wheel in pure Python, and one with the kernel for this system.
# That one serves every Python from 3.11 on. Run this on each system that is to have one.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
python3 -m venv "$work/tools"
export PATH="$work/tools/bin:$PATH"
pip install --quiet build
RORQUAL_PURE_PYTHON=1 python -m build --outdir dist
python -m build --wheel --outdir "$work"
compiled=("$work"/*-abi3-*.whl)
[ -f "${compiled[0]}" ] || { echo "The kernel did not compile; install a C compiler and Python's headers." >&2; exit 1; }
if [ "$(uname)" = Linux ]; then
    # This names the oldest C library that it works with, without which no index takes a wheel for Linux.
    pip install --quiet auditwheel patchelf
    auditwheel repair --wheel-dir dist "${compiled[0]}"
else
    cp "${compiled[0]}" dist
fi
ls dist
