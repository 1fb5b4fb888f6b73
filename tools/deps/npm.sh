#!/usr/bin/env bash
# Installs one of the lists of npm packages beside this script, once, and prints the folder of
# their node_modules: npm.sh NAME
#
# NAME.npm holds one package a line, with its version.
set -euo pipefail

name=${1:?usage: npm.sh NAME}
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
cache=${PBWALK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pbwalk}

mapfile -t packages < <(grep -Ev '^(#|$)' "$here/$name.npm")
prefix=$cache/npm-$name-$(printf '%s\n' "${packages[@]}" | sha256sum | cut -c1-8)

if [[ ! -d $prefix ]]; then
  node=$("$here/install.sh" node)
  work=$(mktemp -d "$cache/npm.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  PATH=$node/bin:$PATH npm install --prefix "$work/packages" --ignore-scripts --no-package-lock \
    --no-audit --no-fund --no-update-notifier --loglevel=error "${packages[@]}" >&2
  mv -T "$work/packages" "$prefix" || [[ -d $prefix ]]
fi
echo "$prefix"
