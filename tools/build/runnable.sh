#!/usr/bin/env bash
# For a test, prints a path that starts the program, under $PBWALK_EMULATOR if that is set:
# runnable.sh PROGRAM
set -euo pipefail

program=$PWD/$1
if [[ -n ${PBWALK_EMULATOR:-} ]]; then
  wrapper=$TEST_TMPDIR/${program##*/}
  printf '#!/bin/sh\nexec %q %q "$@"\n' "$PBWALK_EMULATOR" "$program" >"$wrapper"
  chmod +x "$wrapper"
  program=$wrapper
fi
echo "$program"
