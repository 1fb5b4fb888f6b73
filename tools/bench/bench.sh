#!/usr/bin/env bash
# Starts main.py among the peers, from the runfiles that `bazel run` enters.
set -euo pipefail

export PATH=$ORACLES/bin:$PATH PYTHONPATH=$PWD:$PWD/bindings/python PYTHONDONTWRITEBYTECODE=1
exec python -m tools.bench.main "$@"
