#!/usr/bin/env bash
# Prints the definitions of schemas.h, for files from under include/: embed.sh FILE...
set -euo pipefail

# One schema is of the edition in the making, which protoc too refuses without an experimental flag.
# It uses nothing newer than 2024.
content() { sed 's/^edition = "UNSTABLE";/edition = "2024";/' "$1"; }

echo '#include "tests/conformance/schemas.h"'
echo "const size_t suite_schema_count = $#;"
echo "const char* const suite_schema_names[] = {$(printf '"%s",' "${@##*/include/}")};"
echo 'const pbw_memory_file suite_schemas[] = {'
for file in "$@"; do
  echo "{\"${file##*/include/}\", {"
  content "$file" | od -An -v -tx1 | sed 's/ /\\x/g; s/.*/"&"/'
  echo ", $(content "$file" | wc -c)}},"
done
echo '};'
