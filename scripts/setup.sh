#!/usr/bin/env bash
# Installs what a task needs and the machine lacks, and says so. It does nothing if everything is there.
#   setup.sh build | bench | test | lint | api | fuzz | neon | clang | package | pip | cuda ARCH
# For pip it installs no Debian package, but fails with the command that would.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
mkdir -p "$cache"
log=$cache/setup.log
task=${1:-}
lists_are_fresh=false

debian_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu, so nothing is installed; you need the equivalents of: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  [[ $task != pip ]] || die "some packages are missing. First run: sudo apt-get install ${missing[*]}"
  say "installing ${missing[*]}"
  $lists_are_fresh || logged "$log" as_root apt-get update
  lists_are_fresh=true
  logged "$log" as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# Into the environment $1, from the list $2.
python_packages() {
  local environment=$cache/$1
  cmp -s "$root/$2" "$environment/installed.txt" && return
  python3 -c 'import ensurepip' 2>/dev/null || debian_packages python3-venv
  say "installing the Python packages of $2 into $environment"
  logged "$log" python3 -m venv "$environment"
  logged "$log" "$environment/bin/pip" install -r "$root/$2"
  cp "$root/$2" "$environment/installed.txt"
}

tools=(g++ cmake ninja-build)
libraries=(libopenmpi-dev openmpi-bin libhdf5-openmpi-dev libnetcdf-mpi-dev libfftw3-dev libtomlplusplus-dev
  libcli11-dev libfmt-dev libudunits2-0 libxxhash-dev nlohmann-json3-dev)
if [[ $task == pip ]]; then
  debian_packages "${tools[@]}" "${libraries[@]}"
else
  debian_packages "${tools[@]}" patch xz-utils
  # apt uses one core, so Kokkos is built meanwhile. With fresh lists the two do not compete for apt's lock.
  if [[ $task == build ]] && $lists_are_fresh; then
    trap wait EXIT # so that a second try cannot meet this build
    "$root/scripts/build-kokkos.sh" host &
  fi
  debian_packages "${libraries[@]}" libeccodes-dev libgtest-dev libgmock-dev
  wait # if that build failed, the last line tries again
fi

case $task in
build | pip) ;;
bench | test)
  debian_packages gfortran libopenblas0-serial python3-dev
  [[ $task == bench ]] || debian_packages cdo gdal-bin netcdf-bin proj-bin
  python_packages python requirements-dev.txt
  [[ $task == test ]] || python_packages peers requirements-bench.txt
  ;;
lint)
  debian_packages gfortran python3-dev git clang-format-19 clang-tidy-22 libomp-22-dev shellcheck doxygen
  python_packages python requirements-dev.txt
  ;;
api)
  debian_packages doxygen
  exit
  ;;
fuzz)
  debian_packages clang-22 libclang-rt-22-dev
  exit
  ;;
neon)
  debian_packages g++-aarch64-linux-gnu qemu-user
  exit
  ;;
clang)
  debian_packages clang-22 clang-tools-22 lld-22 libomp-22-dev
  exit
  ;;
package)
  debian_packages python3-dev dpkg-dev file
  python_packages packaging packaging/requirements.txt
  ;;
cuda)
  command -v nvcc >/dev/null || die "nvcc is not on the PATH; install NVIDIA's CUDA toolkit, 12 or later (no GPU is needed to build)"
  exec "$root/scripts/build-kokkos.sh" cuda "${2:-}"
  ;;
*) die "usage: setup.sh build | bench | test | lint | api | fuzz | neon | clang | package | pip | cuda ARCH" ;;
esac
"$root/scripts/build-kokkos.sh" host
