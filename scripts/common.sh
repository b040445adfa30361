# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${GEOKOS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/geokos}

say() { printf 'geokos: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Runs a command with its output in a log, whose end is shown if the command fails.
logged() {
  local log=$1
  shift
  "$@" >>"$log" 2>&1 || {
    tail -n 40 "$log" >&2
    die "'$1' failed; the whole log is $log"
  }
}
