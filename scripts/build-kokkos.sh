#!/usr/bin/env bash
# Builds Kokkos and Kokkos Kernels into the cache folder, unless they are there or the site has its own.
#   build-kokkos.sh host        Serial and OpenMP
#   build-kokkos.sh cuda ARCH   also CUDA, for compute capability ARCH (90 for sm_90)
#   build-kokkos.sh sycl        Serial and SYCL, with the compiler and flags in CXX and CXXFLAGS
#   build-kokkos.sh aarch64     Serial and OpenMP, with the toolchain file in CMAKE_TOOLCHAIN_FILE
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

archive=trilinos_13.2.0.orig.tar.gz
archive_sha256=0ddb47784ba7b8a6b9a07a4822b33be508feb4ccd54301b2a5d10c9e54524b90
sources=$cache/kokkos-3.4.01-source

# Debian ships Kokkos only inside Trilinos. The archive lies beside the binary package on the machine's own mirror.
archive_url() {
  apt-get download --print-uris libtrilinos-kokkos-dev 2>/dev/null | sed -n "s|^'\(.*\)/[^/]*' .*|\1/$archive|p"
}

fetch_sources() {
  [[ -d $sources ]] && return
  command -v apt-get >/dev/null || die "install Kokkos and Kokkos Kernels (3.4 or later), and add them to CMAKE_PREFIX_PATH"
  [[ -n $(archive_url) ]] || logged "$log" as_root apt-get update
  [[ -n $(archive_url) ]] || die "apt knows no libtrilinos-kokkos-dev; install Kokkos yourself and add it to CMAKE_PREFIX_PATH"
  say "downloading the Kokkos sources ($archive, 166 MB)"
  logged "$log" /usr/lib/apt/apt-helper download-file "$(archive_url)" "$work/$archive" "SHA256:$archive_sha256"
  mkdir "$work/unpacked"
  tar -xzf "$work/$archive" -C "$work/unpacked" --strip-components=2 --wildcards '*/packages/kokkos/*' '*/packages/kokkos-kernels/*'
  mv "$work/unpacked" "$sources"
}

install_package() {
  local name=$1
  shift
  logged "$log" cmake -S "$work/source/$name" -B "$work/$name" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_STANDARD=20 -DCMAKE_CXX_EXTENSIONS=OFF \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON "$@"
  logged "$log" cmake --build "$work/$name" --parallel "$(nproc)" --target install
}

kokkos_options=(-DKokkos_ENABLE_SERIAL=ON -DKokkos_ENABLE_OPENMP=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
case ${1:-} in
host)
  flavour=host backend=OPENMP
  ;;
cuda)
  declare -A names=([70]=VOLTA70 [75]=TURING75 [80]=AMPERE80 [86]=AMPERE86 [89]=ADA89 [90]=HOPPER90)
  flavour=sm${2:?the compute capability is missing} backend=CUDA
  kokkos_options+=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON -DKokkos_ENABLE_CUDA_CONSTEXPR=ON
    "-DKokkos_ARCH_${names[$2]:-}=ON")
  ;;
sycl)
  flavour=sycl backend=SYCL
  kokkos_options=(-DKokkos_ENABLE_SERIAL=ON -DKokkos_ENABLE_SYCL=ON)
  ;;
aarch64)
  flavour=aarch64 backend=OPENMP
  kokkos_options+=(-DKokkos_ENABLE_LIBDL=OFF)
  ;;
*) die "usage: build-kokkos.sh host | cuda ARCH | sycl | aarch64" ;;
esac

prefix=$cache/kokkos-3.4.01-$flavour
[[ -e $prefix/complete ]] && exit 0

mkdir -p "$cache"
log=$cache/kokkos-$flavour.log
work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cmake -S "$root/cmake/probe" -B "$work/probe" -DBACKEND="$backend" >"$log" 2>&1 && exit 0

if [[ $backend == CUDA && -z ${names[$2]:-} ]]; then
  die "Kokkos 3.4 does not know sm_$2 (it knows ${!names[*]}); install Kokkos 4.7.01 or later and add it to CMAKE_PREFIX_PATH"
fi
fetch_sources
say "building Kokkos and Kokkos Kernels ($flavour) into $prefix; this is done once"
cp -r "$sources" "$work/source"
for changes in "$root"/scripts/kokkos-3.4-{unity,"$1"}.patch; do
  [[ ! -e $changes ]] || logged "$log" patch -d "$work/source/kokkos" -p1 -i "$changes"
done
install_package kokkos "${kokkos_options[@]}"
install_package kokkos-kernels -DKokkosKernels_ADD_DEFAULT_ETI=OFF \
  -DKokkosKernels_ENABLE_TPL_CUSPARSE=OFF -DKokkosKernels_ENABLE_TPL_CUBLAS=OFF
touch "$prefix/complete"
