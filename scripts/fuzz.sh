#!/usr/bin/env bash
# Fuzzes each parser from its seeds, which hold the findings that have been mended.
#   fuzz.sh            a short run, the same each time
#   fuzz.sh SECONDS    that long for each parser, going on from the last such run
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"
build=build/fuzz
cmake -S tests/fuzz -B $build -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 --log-level=WARNING >/dev/null
cmake --build $build
export LSAN_OPTIONS=suppressions=tests/fuzz/known_leaks.txt:print_suppressions=0

for seeds in tests/fuzz/seeds/*; do
  parser=$(basename "$seeds")
  if (($#)); then
    corpus=$build/long/$parser length=(-max_total_time="$1")
  else
    corpus=$build/short/$parser length=(-seed=1 -runs=5000)
    rm -rf "$corpus"
  fi
  mkdir -p "$corpus"
  rm -f "$corpus.log"
  GEOKOS_PARSER=$parser logged "$corpus.log" $build/fuzz "${length[@]}" -max_len=8192 -timeout=20 -malloc_limit_mb=512 \
    -artifact_prefix="$build/$parser-" "$corpus" "$seeds"
  say "$parser: $(tail -n 1 "$corpus.log")"
done
