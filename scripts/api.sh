#!/usr/bin/env bash
# Makes the reference to the installed headers with Doxygen, and fails if a public type has no comment.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

headers=(*/include */*/include)
run_doxygen() {
  doxygen - <<SETTINGS
PROJECT_NAME = geokos
INPUT = ${headers[*]}
STRIP_FROM_INC_PATH = ${headers[*]}
EXCLUDE = build
RECURSIVE = YES
EXCLUDE_SYMBOLS = *detail*
MACRO_EXPANSION = YES
OUTPUT_DIRECTORY = build/api
WARN_LOGFILE = build/api/warnings.txt
GENERATE_LATEX = NO
HAVE_DOT = NO
QUIET = YES
EXTRACT_ALL = $1
SETTINGS
}

mkdir -p build/api
# Doxygen lists free functions only with EXTRACT_ALL, but reports missing comments only without it.
run_doxygen NO
! grep 'Compound .* is not documented' build/api/warnings.txt || die "each public type needs a /// comment above it"
run_doxygen YES
say "the reference is build/api/html/index.html"
