#!/usr/bin/env bash
# Tests the kernels on this machine's GPU, checks its bits against the CPU's, and times it.
# With --sanitize, also runs the tests under NVIDIA's compute-sanitizer.
set -euo pipefail
cd "$(dirname "$0")"

bin/geokos-cuda info
# First, because it stops with a plain message if there is no GPU, where the tests would only skip.
for config in configs/*.toml; do
  bin/geokos-cuda check "$config" --backends serial,openmp,cuda
done
for tests in bin/*_tests; do
  "$tests" --gtest_brief=1
  if [[ ${1:-} == --sanitize ]]; then
    compute-sanitizer --error-exitcode 1 "$tests" --gtest_brief=1 --gtest_filter='*Cuda*'
  fi
done
bin/geokos-cuda bench --backend openmp
bin/geokos-cuda bench --backend cuda
for scheme in zm tdma gravity; do
  bin/geokos-cuda bench "$scheme" --backend cuda --items 524288
done
