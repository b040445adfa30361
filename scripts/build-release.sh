#!/usr/bin/env bash
# build-release.sh COMMIT   builds the command and zm_chunks of an earlier commit in the cache, and prints their folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

source_folder=$cache/geokos-$1
programs=$source_folder/build/release/bin
if [[ ! -x $programs/geokos || ! -x $programs/zm_chunks ]]; then
  git -C "$root" cat-file -e "$1" || die "this copy of geokos lacks commit $1; clone it with its history"
  say "building commit $1 in $source_folder"
  mkdir -p "$source_folder"
  git -C "$root" archive "$1" | tar -x -C "$source_folder"
  cd "$source_folder"
  logged "$cache/setup.log" cmake --preset release -DGEOKOS_BUILD_FORTRAN=ON
  logged "$cache/setup.log" cmake --build --preset release --parallel "$(nproc)" --target geokos_command zm_chunks
fi
echo "$programs"
