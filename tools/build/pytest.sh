#!/usr/bin/env bash
# The body of every pytest() target.
set -euo pipefail

export PATH=$ORACLES/bin:$PATH PBWALK=$PWD/$PBWALK PYTHONPATH=$PWD PYTHONDONTWRITEBYTECODE=1
exec python -m pytest -q -p no:cacheprovider --import-mode=importlib \
  --rootdir=. --basetemp="$TEST_TMPDIR/pytest" --junitxml="$XML_OUTPUT_FILE" "$@"
