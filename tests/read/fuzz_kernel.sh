#!/usr/bin/env bash
# Fuzzes the kernel against its Python twin, under AddressSanitizer and UndefinedBehaviorSanitizer.
# It needs clang and atheris, and passes its arguments to libFuzzer: tests/read/fuzz_kernel.sh -max_total_time=300
set -euo pipefail
cd "$(dirname "$0")/../.."
copy=$(mktemp -d)
trap 'rm -r "$copy"' EXIT
cp -r src/rorqual "$copy"
clang -g -O1 -shared -fPIC -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
    -I "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
    src/rorqual/read/kernel/*.c -o "$copy/rorqual/read/kernel/_native.abi3.so"
runtime=$(python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so
# Python keeps memory until it exits, and its own allocator would hide the ends of small objects.
PYTHONPATH=$copy PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$runtime \
    python -m tests.read.fuzz kernel -max_len=300 -len_control=0 "$@"
