#!/usr/bin/env bash
# Runs a program for Arm under qemu: emulate PROGRAM ARGUMENT...
# A script runs as it is, and finds the emulator in $PBWALK_EMULATOR.
set -euo pipefail

root="@ROOT@"
export PBWALK_EMULATOR=$root/usr/bin/qemu-aarch64-static QEMU_LD_PREFIX=$root/usr/aarch64-linux-gnu

read -r -n 2 start <"$1"
if [[ $start == '#!' ]]; then exec "$@"; fi
exec "$PBWALK_EMULATOR" "$@"
