# shellcheck shell=bash
# What every script starts with: strict mode, the checkout's path, messages, and a scratch folder.

set -euo pipefail
shopt -s inherit_errexit nullglob

# The server may run as another user, who must be able to read what is installed.
umask 022

# shellcheck disable=SC2034
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# Prints the comment that opens the running script.
usage() {
	sed -n '2,/^$/s/^# \?//p' "$0"
}

# Runs a command and shows its output only if it fails.
silently() {
	local output status=0

	output=$("$@" 2>&1) || status=$?
	((status == 0)) || say "$output"
	return "$status"
}
