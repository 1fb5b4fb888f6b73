#!/usr/bin/env bash
# Unpacks Debian's rules_cc and skylib, without root, and prints their root.
# Fails where there are no such packages; Bazel then downloads its own copies.
set -euo pipefail

cache=${PBWALK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pbwalk}
root=$cache/rules_cc

if [[ ! -d $root ]]; then
  command -v apt-get >/dev/null
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/apt.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work"
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || true
  "${apt[@]}" download bazel-rules-cc bazel-skylib >&2
  for package in *.deb; do dpkg -x "$package" unpacked; done
  mv -T unpacked/usr/share/bazel "$root"
fi
echo "$root"
