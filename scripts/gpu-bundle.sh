#!/usr/bin/env bash
# Packs the kernel tests, the benchmarks and the CPU-versus-GPU check into build/geokos-gpu-bundle.tar.gz.
# The machine that runs it needs an x86-64-v3 processor, NVIDIA's driver and the C and C++ runtimes: nothing else.
#   gpu-bundle.sh [ARCH]   the GPU's compute capability; 90 by default
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

arch=${1:-90}
scripts/setup.sh cuda "$arch"
cmake --preset bundle -DGEOKOS_CUDA_ARCH="$arch" --log-level=WARNING
cmake --build --preset bundle --parallel "$(nproc)"

bundle=build/geokos-gpu-bundle
rm -rf "$bundle"
mkdir -p "$bundle/bin" "$bundle/configs"
strip_into() { strip -o "$bundle/bin/$(basename "$1")" "$1"; }
for program in build/bundle/bin/*; do strip_into "$program"; done
cp configs/*_regression.toml "$bundle/configs"
cp scripts/gpu-bundle-run.sh "$bundle/run.sh"
cp LICENSE "$bundle"

# A library beyond these would be missing on the other machine.
extra=$(readelf -d "$bundle"/bin/* | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | sort -u |
  grep -Ev '^(libc|libm|libdl|librt|libpthread|libstdc\+\+|libgcc_s|libcuda|ld-linux[^.]*)\.so' || true)
[[ -z $extra ]] || die "the bundle is not self-contained; it needs $extra"

tar -czf "$bundle.tar.gz" -C build "$(basename "$bundle")"
say "wrote $bundle.tar.gz ($(du -h "$bundle.tar.gz" | cut -f1)); unpack it on the GPU machine and start its run.sh"
