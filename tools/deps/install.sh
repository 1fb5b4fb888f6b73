#!/usr/bin/env bash
# Installs one of the conda environments listed beside this script, once, and
# prints its prefix: install.sh NAME
#
# NAME.txt holds one package a line, and optionally the lines "--no-deps" and "--platform=NAME".
set -euo pipefail

name=${1:?usage: install.sh NAME}
list=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/$name.txt
cache=${PBWALK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pbwalk}

mapfile -t packages < <(grep -Ev '^(#|$)' "$list")
prefix=$cache/$name-$(printf '%s\n' "${packages[@]}" | sha256sum | cut -c1-8)

install() {
  local conda
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "pbwalk's build needs micromamba, mamba or conda on PATH to install '$name'." >&2
    exit 2
  fi
  echo "Installing $name into $prefix (first use only)" >&2
  rm -rf "$prefix"
  CONDA_PKGS_DIRS=$cache/packages "$conda" create --yes --quiet --prefix "$prefix" \
    --override-channels --channel conda-forge "${packages[@]}" >&2
  touch "$prefix/.complete"
}

if [[ ! -e $prefix/.complete ]]; then
  mkdir -p "$cache"
  # One lock for all environments, since they share the package cache.
  exec 9>"$cache/lock"
  flock 9
  [[ -e $prefix/.complete ]] || install 9>&-
fi
echo "$prefix"
