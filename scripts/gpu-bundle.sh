#!/usr/bin/env bash
# Packs the programs of build/cuda/bundle into build/geokos-gpu-bundle.tar.gz, with the libraries that they load.
# The machine that runs it needs an x86-64-v3 processor, NVIDIA's driver and the C and C++ runtimes: nothing else.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

most_bytes=50000000
bundle=build/geokos-gpu-bundle
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,tools,configs}
cp build/cuda/bundle/* "$bundle/bin"
cp -L "$(command -v xz)" "$bundle/tools"
ldd "$bundle"/{bin,tools}/* | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' | sort -u |
  grep -Ev '/(libc|libm|libdl|librt|libpthread|libresolv|libstdc\+\+|libgcc_s|libcuda)\.so' | xargs cp -L -t "$bundle/lib"
# The bundle reads no netCDF, so it takes the configurations that name no stored reference.
cp tests/released/03f5630/configs/{*_regression.toml,block.*} "$bundle/configs"
cp -r --parents tests/checks tests/data/inputs/gravity/stall.{msh,grv} "$bundle"
cp scripts/gpu-bundle-run.sh "$bundle/run.sh"
cp LICENSE "$bundle"

# A job that names a file which was not packed must fail here, and not on the machine with the GPU.
for job in "$bundle"/{tests/checks/*,configs/*_regression}.toml; do
  build/release/bin/geokos check "$job" --backends openmp >/dev/null || die "$job does not run from the bundle"
done

# The programs share most of their code, which gzip's short window would store once for each.
tar -cf - -C "$bundle" bin | xz --threads=1 --lzma2=preset=1,dict=128MiB >"$bundle/bin.tar.xz"
tar -cf - -C build --exclude="$(basename "$bundle")/bin" "$(basename "$bundle")" | gzip >"$bundle.tar.gz"
bytes=$(stat -c %s "$bundle.tar.gz")
((bytes <= most_bytes)) || die "$bundle.tar.gz has $bytes bytes; expected at most $most_bytes"
say "wrote $bundle.tar.gz ($((bytes / 1000000)) MB); unpack it on the GPU machine and start its run.sh"
