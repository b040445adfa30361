#!/usr/bin/env bash
# Runs each scheme on public files with the `geokos` on the PATH, in the working folder. It tries an installed package.
#   try.sh REFERENCE_DATA
set -euo pipefail
data=$(realpath "$1")

run() {
  local scheme=$1 setting settings=()
  shift
  for setting; do settings+=(--set "$setting"); done
  echo "scheme = \"$scheme\"" >"$scheme.toml"
  geokos run "$scheme.toml" --set "output.file=$scheme.nc" "${settings[@]}"
  geokos plot "$scheme.nc"
}

run zm "input.file=$data/zm/public/files/caminput.nc"
run rtm "input.file=$data/zm/public/files/ERA-5_2019_11_17_T20_51_58.nc" rtm.instrument=atms_npp rtm.emissivity=0.95 \
  rtm.zenith_angle=30
run gravity "input.stations=$data/gravity/public/bushveld/bushveld-gravity.csv" \
  "input.terrain=$data/gravity/public/bushveld/bushveld-topography.nc"
# No public file holds tridiagonal systems.
run tdma "input.file=$data/tdma/reference/poisson.in.h5"

geokos init pack >pack.toml
geokos pack pack.toml --set "input.file=$data/transport/public/era5_tl31_19590102T00.nc" --set transport.days=1
run transport input.file=winds.gkw tracers.ch4.units=ppb tracers.ch4.initial=1790 \
  "tracers.ch4.emissions=$data/transport/public/ch4-anthro_EUROPE_2012.nc"
