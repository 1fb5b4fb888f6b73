#!/usr/bin/env bash
# Lays out a release and packs it, with the same bytes for the same inputs:
# archive.sh OUTPUT RUNNER MANUAL_WRITER FILE...
set -euo pipefail

output=$1 manual=("$2" "$3")
shift 3

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$("${manual[@]}" version)
root=$work/pbwalk-$version

put() { install -D -m "$1" "$2" "$root/$3"; }

for file in "$@"; do
  case $file in
    */licenses/*-static/*) ;;
    */licenses/python/* | */licenses/pip/*) ;; # They only place the files of googleapis.
    */licenses/*) put 644 "$file" "share/licenses/pbwalk/${file#*/licenses/}" ;;
    */NOTICE) put 644 "$file" share/licenses/pbwalk/NOTICE ;;
    *.h) put 644 "$file" "include/${file##*include/}" ;;
    *.pc.in) sed "s/@VERSION@/$version/" "$file" | put 644 /dev/stdin lib/pkgconfig/pbwalk.pc ;;
    *.a) put 644 "$file" lib/libpbwalk.a ;;
    *.so.*)
      put 755 "$file" "lib/libpbwalk.so.$version"
      ln -s "libpbwalk.so.$version" "$root/lib/${file##*/}"
      ln -s "${file##*/}" "$root/lib/libpbwalk.so"
      ;;
    */pbwalk) put 755 "$file" bin/pbwalk ;;
    *) echo "archive.sh: no place for $file" >&2 && exit 2 ;;
  esac
done

while read -r package; do
  if [[ ! -d $root/share/licenses/pbwalk/$package ]]; then
    echo "archive.sh: the licence of $package is missing from the package cache" >&2
    exit 2
  fi
done < <(awk '/^  [a-z]/ { print $1 }' "$root/share/licenses/pbwalk/NOTICE")

"${manual[@]}" man | put 644 /dev/stdin share/man/man1/pbwalk.1
"${manual[@]}" bash | put 644 /dev/stdin share/bash-completion/completions/pbwalk
"${manual[@]}" zsh | put 644 /dev/stdin share/zsh/site-functions/_pbwalk
"${manual[@]}" fish | put 644 /dev/stdin share/fish/vendor_completions.d/pbwalk.fish

tar --create --directory "$work" --sort=name --mtime=2000-01-01Z --owner=0 --group=0 \
  --numeric-owner "pbwalk-$version" | gzip --no-name >"$output"
