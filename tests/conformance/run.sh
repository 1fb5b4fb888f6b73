#!/usr/bin/env bash
# Runs every conformance case against the testee: run.sh PREFIX RUNNER TESTEE
set -euo pipefail

prefix=$1 runner=$2
testee=$(tools/build/runnable.sh "$3")
libraries=$prefix/x86_64-conda-linux-gnu/sysroot/lib64
log=$TEST_TMPDIR/log

# The runner needs a newer C library than the system may have, so it starts under the prefix's.
"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$prefix/lib" "$runner" \
  --enforce_recommended --maximum_edition 2024 --output_dir "$TEST_TMPDIR" "$testee" 2>&1 |
  tee "$log"

# The runner counts a skipped case as no failure.
passed=$(awk '/CONFORMANCE SUITE PASSED/ { sum += $4 } END { print sum }' "$log")
echo "$passed of 6558 cases passed"
[[ $passed == 6558 ]]
