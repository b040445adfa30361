#!/usr/bin/env bash
# Sets the CUDA kernels beside their bounds: timed on a card if there is one, else modelled from the simulator's counters.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

program=build/cuda/bin/geokos-cuda
if "$program" --probe-cuda >/dev/null 2>&1; then
  "$program" bench --backend cuda
else
  PYTHONPATH=tools/cudasim python3 benchmarks/gpu.py "$program"
fi
