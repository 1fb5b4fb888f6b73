#!/usr/bin/env bash
# Links objects and archives into one object whose only global symbols are the
# public pbw_ ones, so that it can share a process with any other upb, protobuf,
# zlib or PCRE2: seal.sh CC OBJCOPY OUTPUT INPUT...
set -euo pipefail

cc=$1 objcopy=$2 output=$3
shift 3

# Without groups, no other copy of an inline function can take the place of ours.
"$cc" -r -nostdlib -fuse-ld=bfd -Wl,--force-group-allocation -o "$output" \
  -Wl,--start-group "$@" -Wl,--end-group

# The C++ library's "unique" symbols can be made local only once they are weak.
"$objcopy" --wildcard --weaken-symbol='_Z*' "$output"
"$objcopy" --localize-hidden --wildcard --keep-global-symbol='pbw_*' --strip-debug "$output"
