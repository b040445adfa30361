#!/usr/bin/env bash
# Tests the CUDA build: on a card if there is one, else in the simulator. `make test-cuda` builds what this needs.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

program=$root/build/cuda/bin/geokos-cuda
launched=$root/build/cuda/launched.txt
export GEOKOS_REQUIRE_GPU=1 GEOKOS_CUDA_COMMAND=$program GEOKOS_CUDA_MODULE=$root/build/cuda/lib/libgeokos-cuda.so
export PYTHONPATH=$root/build/release/python OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 OMPI_MCA_mpi_yield_when_idle=1

simulator=()
if ! "$program" --probe-cuda >/dev/null 2>&1; then
  say "there is no usable card, so the kernels run in the simulator"
  tools/cudasim/selftest.py
  simulator=(env CUDASIM_FAIL=uninitialised CUDASIM_ORDER=shuffle "CUDASIM_LAUNCHED=$launched" tools/cudasim/run)
  : >"$launched"
fi
"${simulator[@]}" "$program" --probe-cuda || die "the CUDA build does not start"

# The host's back ends have their turn in `make test`.
GTEST_FILTER='*Cuda*' "${simulator[@]}" ctest --preset cuda --parallel "$(nproc)" --exclude-regex in_teams_of
# The solver's large sweeps are left out, because its tests in C++ have held those kernels to the processor's bits.
# So are ERA5's whole globe, which tests a reader, and two long inversions of fluxes.
"${simulator[@]}" "$cache/python/bin/pytest" -q -rs -n auto tests/gpu tests/bindings/test_python_*.py \
  tests/bindings/test_outside_projects.py::test_c \
  -k "not as_accurate_as_lapack and (not on_four_axes or real_solves[0) and not a_dataset_of_era5 and not twin_experiment and not invert_fluxes"

if ((${#simulator[@]})); then
  tools/cudasim/unlaunched.py "$launched" geokos "$program" "$GEOKOS_CUDA_MODULE"
  say "the CUDA build passed in the simulator, which says nothing of its speed"
else
  say "the CUDA build passed on the card"
fi
