#!/usr/bin/env bash
# Format, lint and type checks on all code, tests too. clang-tidy needs the lint preset configured.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

files() { git ls-files -z --cached --others --exclude-standard "$@" ':!tests/released'; }

# What the build compiles, which is mostly many sources in one unit, and then the sources that it leaves out.
units() {
  local compiled
  compiled=$(grep -oP '"file": "\K[^"]*\.c(pp|xx)?(?=")' build/lint/compile_commands.json |
    xargs -d '\n' realpath -m --relative-base=. | grep -v '^/\|^tests/released/\|/built_in.cpp$' | sort -u)
  echo "$compiled"
  files '*.c' '*.cpp' | tr '\0' '\n' | grep -vxFf <(
    echo "$compiled"
    grep '^build/' <<<"$compiled" | xargs sed -n 's|^#include "\('"$root"'/\)\?\(.*\)"|\2|p'
  )
}

files '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck -x
files '*.f90' '*.F90' | xargs -0 "$cache/python/bin/fortitude" check
"$cache/python/bin/ruff" format --check
"$cache/python/bin/ruff" check
"$cache/python/bin/mypy"
# From version 22, clang-tidy does not spend most of its time in Kokkos's headers.
# The flags come from g++, which knows some that clang does not. g++ also reports what is deprecated, without
# objecting to libstdc++'s own stable_sort.
units | xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint --quiet \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
  --extra-arg=-Wno-deprecated-declarations \
  2> >(grep -v 'warnings\? generated' >&2)
say "lint passed"
