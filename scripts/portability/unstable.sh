#!/usr/bin/env bash
# Unpacks binary packages of Debian unstable into the cache folder, and leaves the system as it was.
# It exits with 77 if the machine's mirror does not serve one of them.
#   unstable.sh FOLDER PACKAGE...    a package may be a regular expression, of which the last match is taken
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../common.sh"

target=$cache/$1
shift
[[ $(cat "$target/packages.txt" 2>/dev/null) == "$*" ]] && exit 0

mkdir -p "$cache"
log=$cache/unstable.log
work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

give_up() {
  say "$1; the log is $log"
  exit 77
}

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[[ -n $mirror ]] || give_up "apt knows no mirror of Debian"
mkdir -p lists/partial archives unpacked
touch status
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >sources.list
apt=(-o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work"
  -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=- -o Acquire::Languages=none)

say "unpacking $* from Debian unstable into $target"
apt-get "${apt[@]}" update >>"$log" 2>&1 || give_up "the mirror does not serve Debian unstable"
apt-cache "${apt[@]}" pkgnames | sort -V >names
for pattern; do
  package=$(grep -Ex "$pattern" names | tail -n 1) || give_up "Debian unstable has no package $pattern"
  apt-get "${apt[@]}" download "$package" >>"$log" 2>&1 || give_up "$package cannot be downloaded"
done
for archive in *.deb; do dpkg -x "$archive" unpacked; done
echo "$*" >unpacked/packages.txt
rm -rf "$target"
mv unpacked "$target"
