#!/usr/bin/env bash
# Prints files from under include/ as the elements of an array of pbw_memory_file.
set -euo pipefail

# One schema is of the edition in the making, which protoc too refuses without an experimental flag.
# It uses nothing newer than 2024.
content() { sed 's/^edition = "UNSTABLE";/edition = "2024";/' "$1"; }

for file in "$@"; do
  echo "{\"${file##*/include/}\", {"
  content "$file" | od -An -v -tx1 | sed 's/ /\\x/g; s/.*/"&"/'
  echo ", $(content "$file" | wc -c)}},"
done
