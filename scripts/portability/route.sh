#!/usr/bin/env bash
# Sets up one toolchain, builds geokos with it in build/portability, and tests that. Its last line is the result.
# It exits with 77 if a registry no longer serves a package.
#   route.sh native | sycl | neon | kokkos-5 | hip | headers-4 | headers-5
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"
here=$root/scripts/portability
route=${1:-}
build=$root/build/portability/$route
export OMP_WAIT_POLICY=passive

# No files are read or written, so no library for them is needed.
configure() {
  cmake -G Ninja -B "$build" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DGEOKOS_BUILD_COMMAND=ON -DGEOKOS_FEW_UNITS=ON \
    -DGEOKOS_BUILD_TESTS=OFF -DGEOKOS_WITH_{MPI,NETCDF,ECCODES,FFTW}=OFF "$@"
}
compile() { ninja -C "$build" -j "$(nproc)" -k 0 "$@"; }
compare_bits() { python3 "$here/compare_bits.py" "$@"; }

# The objects that include Kokkos, for a build that cannot be linked.
compile_kernels() {
  ninja -C "$build" -t targets all | cut -d: -f1 |
    grep -E '/geokos_(core|fft|tdma|tdma_distributed|zm|gravity|gravity_inversion|rtm|transport|transport_convection|engines|contests|c_engine|c_static)\.dir/.*\.o$' |
    xargs ninja -C "$build" -j "$(nproc)" -k 0
}

unpack_kokkos_5() {
  "$here/unstable.sh" kokkos-5 libkokkos-dev 'libkokkos5\.[0-9]+' libc6 'libstdc\+\+6' libgcc-s1 libgomp1
  kokkos=$cache/kokkos-5/usr
}

version_in() { awk '/define KOKKOS_VERSION / { printf "%d.%d", $3 / 10000, $3 / 100 % 100 }' "$1/KokkosCore_config.h"; }

check_headers() {
  local headers=$1
  shift
  configure -S "$here" -DGEOKOS_BUILD_C=ON -DGEOKOS_WARNINGS_ARE_ERRORS=ON "-DKOKKOS_HEADERS=$headers" "$@"
  compile_kernels
  echo "compiled against the headers of Kokkos $(version_in "$headers")"
}

# A copy of Kokkos's headers, configured for Serial and HIP in place of OpenMP.
headers_for_hip() {
  [[ -d $build/headers ]] && return
  mkdir -p "$build"
  cp -r "$kokkos/include/kokkos" "$build/headers"
  cd "$build/headers"
  sed -i '/_OPENMP.hpp/ { s/OPENMP/SERIAL/p; s/SERIAL/HIP/ }' KokkosCore_Config_{Declare,Fwd}Backend.hpp
  sed -i 's|^#endif|#include <setup/Kokkos_Setup_HIP.hpp>\n&|' KokkosCore_Config_SetupBackend.hpp
  sed -i '/define KOKKOS_ENABLE_OPENMP$/d' KokkosCore_config.h
  printf '#define KOKKOS_%s\n' ENABLE_SERIAL ENABLE_HIP 'ARCH_AMD_GPU "gfx942"' ARCH_AMD_GFX942 >>KokkosCore_config.h
  sed -i 's|/\* #undef \(DESUL_ATOMICS_ENABLE_HIP\) \*/|#define \1|' desul/atomics/Config.hpp
}

case $route in
native)
  make -C "$root" all
  compare_bits serial,openmp "$root/build/release/bin/geokos"
  ;;
sycl)
  compiler=$cache/sycl
  if [[ ! -x $compiler/bin/icpx ]]; then
    command -v micromamba >/dev/null || die "the SYCL compiler comes from conda-forge; install micromamba to fetch it"
    say "installing Intel's SYCL compiler, which has Intel's licence, into $compiler (3 GB)"
    micromamba create -y -q -p "$compiler" -c conda-forge dpcpp_impl_linux-64=2025.3.2 || exit 77
  fi
  export CXX=$compiler/bin/icpx LD_LIBRARY_PATH=$compiler/lib OCL_ICD_FILENAMES=$compiler/lib/intel-ocl-cpu/libintelocl.so
  export CL_CONFIG_CPU_VECTORIZER_MODE=1 # off; for AVX-512, the CPU device's own vectoriser changes ZM's last bits
  CXXFLAGS="--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)") --sysroot=/ -w"
  export CXXFLAGS
  "$root/scripts/build-kokkos.sh" sycl
  # This package of the compiler has no OpenMP, which the command asks for the number of cores.
  "$root/scripts/setup.sh" clang
  configure -S "$root" -DGEOKOS_GPU=sycl "-DKokkos_ROOT=$cache/kokkos-3.4.01-sycl" \
    "-DOpenMP_CXX_FLAGS=-idirafter$(clang-22 -print-resource-dir)/include" -DOpenMP_CXX_LIB_NAMES=gomp \
    "-DOpenMP_gomp_LIBRARY=$(g++ -print-file-name=libgomp.so)" -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"
  compile geokos_command
  compare_bits serial,sycl "$build/bin/geokos-sycl"
  ;;
neon)
  "$root/scripts/setup.sh" neon
  export CMAKE_TOOLCHAIN_FILE=$here/aarch64.cmake
  "$root/scripts/build-kokkos.sh" aarch64
  configure -S "$root" -DGEOKOS_CPU=armv8-a -DGEOKOS_PORTABLE=ON "-DKokkos_ROOT=$cache/kokkos-3.4.01-aarch64" \
    "-Dfmt_DIR=/usr/lib/$(g++ -print-multiarch)/cmake/fmt"
  compile geokos_command
  compare_bits serial,openmp qemu-aarch64 -L /usr/aarch64-linux-gnu "$build/bin/geokos"
  ;;
kokkos-5)
  unpack_kokkos_5
  libraries=$kokkos/lib/x86_64-linux-gnu
  configure -S "$here" "-DKOKKOS_HEADERS=$kokkos/include/kokkos" -DKOKKOS_FLAGS=-fopenmp \
    "-DKOKKOS_LIBRARIES=$libraries/libkokkoscore.so;-fopenmp;-Wl,--allow-shlib-undefined"
  compile geokos_command
  # That library needs a newer C library than the system's.
  result=$(compare_bits openmp "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$build/geokos/bin/geokos") ||
    die "$result"
  echo "Kokkos $(version_in "$kokkos/include/kokkos"): $result"
  ;;
hip)
  "$root/scripts/setup.sh" clang
  unpack_kokkos_5
  "$here/unstable.sh" rocm libamdhip64-dev 'rocm-device-libs-[0-9]+' libhsa-runtime-dev librocprim-dev librocthrust-dev
  (headers_for_hip)
  rocm=$cache/rocm/usr
  flags="-x hip --offload-arch=gfx942 --rocm-path=$rocm --rocm-device-lib-path=$(dirname "$(find "$rocm" -name ocml.bc)")"
  flags+=" -D__AMDGCN_WAVEFRONT_SIZE=64 -Xarch_host -O0 -Rpass-analysis=kernel-resource-usage -fno-caret-diagnostics"
  configure -S "$here" -DCMAKE_CXX_COMPILER=clang++-22 -DGEOKOS_BUILD_C=ON -DKokkos_ENABLE_HIP=ON \
    "-DKOKKOS_HEADERS=$build/headers" "-DKOKKOS_FLAGS=$flags"
  # The compiler's remarks are needed for all kernels, so nothing is kept from an earlier run.
  compile -t clean
  compile_kernels >"$build/remarks.log" 2>&1 || die "$(grep -m 20 error "$build/remarks.log")"
  python3 "$here/spills.py" "$build/remarks.log"
  ;;
headers-4)
  "$here/unstable.sh" kokkos-4 libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev
  check_headers "$cache/kokkos-4/usr/include/kokkos" "-DKOKKOS_KERNELS_HEADERS=$cache/kokkos-4/usr/include/trilinos" -DKOKKOS_FLAGS=-fsyntax-only
  ;;
headers-5)
  unpack_kokkos_5
  check_headers "$kokkos/include/kokkos" "-DKOKKOS_FLAGS=-fopenmp -fsyntax-only"
  ;;
*) die "usage: route.sh native | sycl | neon | kokkos-5 | hip | headers-4 | headers-5" ;;
esac
