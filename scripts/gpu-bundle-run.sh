#!/usr/bin/env bash
# Checks this machine's GPU against its CPU, tests the kernels, also under compute-sanitizer, and times them.
# Each stage has a limit of time, and the limits add up to under 8 minutes. The logs go to OUT, by default ./logs.
#   run.sh [STAGE]...    bits, tests, sanitizer or speed; by default all
set -uo pipefail
logs=$(realpath -m "${OUT:-$(dirname "$0")/logs}")
cd "$(dirname "$0")" || exit
# Under a launcher the programs would start MPI, whose plug-ins are not in the bundle.
unset "${!OMPI_@}" "${!PMI_@}" "${!PMIX_@}" "${!MV2_@}"
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$PWD/lib GEOKOS_REQUIRE_GPU=1
declare -A seconds=([bits]=90 [tests]=80 [sanitizer]=150 [speed]=150)

# Runs a command for each line of standard input, several at a time.
for_each() { xargs -P "$((($(nproc) + 3) / 4))" -I{} "$@"; }

bits() {
  printf '%s\n' tests/checks/*.toml configs/*_regression.toml |
    for_each bin/geokos-cuda check {} --backends openmp,cuda --set architecture.threads=4
}

# Those that are left out read files.
tests() { printf '%s\n' bin/*_tests | for_each env {} --gtest_brief=1 '--gtest_filter=*Cuda*:-*Reference*:*Absorption*'; }

sanitizer() {
  command -v compute-sanitizer >/dev/null || {
    echo "compute-sanitizer is not on the PATH; it comes with NVIDIA's toolkit"
    return 1
  }
  for tool in memcheck racecheck; do
    printf '%s\n' tests/checks/*.toml |
      for_each compute-sanitizer --tool $tool --error-exitcode 1 bin/geokos-cuda run {} --backend cuda --quiet || return
  done
}

speed() {
  for job in "zm --items 262144" "tdma --items 131072" rtm transport "gravity --items 200000"; do
    # shellcheck disable=SC2086
    bin/geokos-cuda bench $job --backend cuda --repeat 3 || return
  done
}

export -f for_each bits tests sanitizer speed
# The option --sanitize is still accepted; that stage now runs by default.
[[ ${1:-} != --sanitize ]] || shift
(($#)) || set -- bits tests sanitizer speed
for stage; do
  [[ -v seconds[$stage] ]] || {
    echo "run.sh: there is no stage '$stage'; expected bits, tests, sanitizer or speed" >&2
    exit 2
  }
done
[[ -d bin ]] || tools/xz -dc bin.tar.xz | tar -xf - || exit
bin/geokos-cuda --probe-cuda || exit
mkdir -p "$logs"

trap 'kill $!; exit 130' INT TERM # a stage has a process group of its own, which Ctrl-C does not reach
failures=0
for stage; do
  SECONDS=0
  timeout "${seconds[$stage]}" bash -c "$stage" >"$logs/$stage.log" 2>&1 &
  wait $!
  case $? in
  0) verdict=passed ;;
  124) verdict="FAILED: out of time" ;;
  *) verdict=FAILED ;;
  esac
  [[ $stage != speed ]] || cat "$logs/speed.log"
  [[ $verdict == passed ]] || { tail -n 20 "$logs/$stage.log" && ((++failures)); }
  printf '%-10s %s, after %s s; see %s\n' "$stage" "$verdict" $SECONDS "$logs/$stage.log"
done
((failures == 0))
