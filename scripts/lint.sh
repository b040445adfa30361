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
    xargs -d '\n' realpath -m --relative-base=. | grep -v '^/\|^tests/released/\|/built_in.cpp$\|/identity.cpp$' | sort -u)
  echo "$compiled"
  files '*.c' '*.cpp' ':!tools' ':!core/src/gpu' ':!benchmarks/nvidia/peers.cpp' | tr '\0' '\n' | grep -vxFf <(
    echo "$compiled"
    grep '^build/' <<<"$compiled" | xargs sed -n 's|^#include "\('"$root"'/\)\?\(.*\)"|\2|p'
  )
}

# Fails with the message $1 if the Perl expression $2 is in any C++ source but those that the other arguments exclude.
forbid() {
  local message=$1 pattern=$2 found
  shift 2
  found=$(files '*.cpp' '*.hpp' ':!tools' "$@" | xargs -0 grep -Pzo -H "$pattern" | tr '\0' '\n') || true
  [[ -z $found ]] || die "$message:"$'\n'"$found"
}

forbid "nvcc drops the designators of braces that are an operand in a template; name the type, as in x = T{.a = 1}" \
  '(?m)(?:(?:^|[;{)]|else|return) *(?!\.)(?:[\w:.\[\]()*]|->)+ [-+*/|&]?= |\[)\{[\s{]*\.[a-z_]\w*'
forbid "only core/ and NVIDIA's peers may name a vendor" \
  '\b(?:(?:Kokkos|Experimental)::(?:Cuda|HIP|SYCL)|Backend::(?:cuda|hip|sycl)|KOKKOS_ENABLE_(?:CUDA|HIP|SYCL)|GEOKOS_IF_CUDA|(?:cuda|hip)[A-Z]|sycl::|__(?:CUDA|HIP|SYCL))\w*' \
  ':!core' ':!benchmarks/nvidia'
forbid "long double has other bits on Arm than on x86; use CompensatedSum" 'long double(?!,)' ':!tests' ':!schemes/gravity/src/lattice.cpp'
# Transport's totals of emission and decay keep theirs, because another sum would change their released bits.
forbid "a literal such as 0.0L makes a sum long double; use CompensatedSum" '\d\.\d*L\b' \
  ':!tests' ':!schemes/gravity/src/lattice.cpp' ':!schemes/transport/runs/share.cpp'
forbid "Kokkos does not report a launch that fails; use the launches of core/, or checked_launch" \
  '(?m)(?<!\[&\] \{\n)^ *Kokkos::parallel_\w+' ':!examples' ':!tests'

files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-19 --dry-run --Werror
files '*.sh' .ci/run tools/cudasim/run | xargs -0 shellcheck -x
files '*.f90' '*.F90' | xargs -0 "$cache/python/bin/fortitude" check
"$cache/python/bin/ruff" format --check
"$cache/python/bin/ruff" check
"$cache/python/bin/mypy"
scripts/api.sh
# From version 22, clang-tidy does not spend most of its time in Kokkos's headers.
# The flags come from g++, which knows some that clang does not. g++ also reports what is deprecated, without
# objecting to libstdc++'s own stable_sort.
units | xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p build/lint --quiet \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
  --extra-arg=-Wno-deprecated-declarations \
  2> >(grep -v 'warnings\? generated' >&2)
if nvcc=$(command -v nvcc); then
  files 'tools/*.cpp' benchmarks/nvidia/peers.cpp | xargs -0 -I{} -P "$(nproc)" clang-tidy-22 --quiet {} -- -std=c++20 \
    -Ibenchmarks -Icore/include -isystem "$(dirname "$(realpath "$nvcc")")/../include" 2> >(grep -v 'warnings\? generated' >&2)
else
  say "nvcc is not on the PATH, so clang-tidy does not read the sources that include CUDA's headers"
fi
say "lint passed"
