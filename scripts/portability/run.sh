#!/usr/bin/env bash
# Takes each route of route.sh, or those named, and ends with one table. A route whose packages are gone is skipped, aloud.
#   run.sh [ROUTE]...
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"
cd "$root"

declare -A what=([native]="this CPU: run" [sycl]="SYCL on the CPU: run" [neon]="NEON under qemu: run"
  [kokkos-5]="OpenMP, Kokkos 5: run" [hip]="HIP: compiled" [headers-4]="Kokkos 4: compiled" [headers-5]="Kokkos 5: compiled")
(($#)) || set -- native sycl neon kokkos-5 hip headers-4
for route; do [[ -v what[$route] ]] || die "there is no route '$route'; expected some of: ${!what[*]}"; done
scripts/setup.sh build
mkdir -p build/portability

rows=()
failures=0
for route; do
  log=build/portability/$route.log
  say "$route: the log is $log"
  status=0
  scripts/portability/route.sh "$route" >"$log" 2>&1 || status=$?
  case $status in
  0) verdict=passed ;;
  77) verdict=SKIPPED ;;
  *)
    verdict=FAILED
    failures=$((failures + 1))
    tail -n 40 "$log" | cut -c1-300 >&2
    ;;
  esac
  rows+=("$route" "${what[$route]}" "$verdict" "$(tail -n 1 "$log" | cut -c1-110)")
done
printf '%-10s %-23s %-8s %s\n' route what verdict result "${rows[@]}"
((failures == 0))
