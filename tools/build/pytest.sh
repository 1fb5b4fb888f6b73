#!/usr/bin/env bash
# The body of every pytest() target.
set -euo pipefail

export PBWALK_FILE=$PWD/$PBWALK
PBWALK=$(tools/build/runnable.sh "$PBWALK")
export PATH=$ORACLES/bin:$PATH PYTHONPATH=$PWD PYTHONDONTWRITEBYTECODE=1
exec python -m pytest -q -p no:cacheprovider --import-mode=importlib \
  --rootdir=. --basetemp="$TEST_TMPDIR/pytest" --junitxml="$XML_OUTPUT_FILE" "$@"
