#!/usr/bin/env bash
# Unpacks Debian packages, once and without root, and prints their root: debian.sh PACKAGE...
# Fails where there are no such packages. Those for another processor are named as in zlib1g:arm64.
set -euo pipefail

cache=${PBWALK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pbwalk}
first=${1:?usage: debian.sh PACKAGE...}
root=$cache/debian-${first/:/-}

if [[ ! -d $root ]]; then
  command -v apt-get >/dev/null
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/apt.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work"
    -o "APT::Sandbox::User=$(id -un)")
  if [[ $first == *:* ]]; then apt+=(-o "APT::Architectures::=${first#*:}"); fi
  "${apt[@]}" update >&2 || true
  "${apt[@]}" download "$@" >&2
  for package in *.deb; do dpkg -x "$package" unpacked; done
  mv -T unpacked "$root"
fi
echo "$root"
