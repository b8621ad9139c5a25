# shellcheck shell=bash
# Counts checks. A check is one regression file, test program, TAP file or linter.

passed=0
failures=()
skips=()

# record ok|FAILED|skipped NAME
record() {
	printf '%-8s%s\n' "$1" "$2"
	case $1 in
		ok) passed=$((passed + 1)) ;;
		skipped) skips+=("$2") ;;
		*) failures+=("$2") ;;
	esac
}

# check NAME COMMAND...: runs the command, showing its output only if it fails.
check() {
	local name=$1 start=$SECONDS verdict=ok
	shift

	silently "$@" || verdict=FAILED
	record "$verdict" "$name ($((SECONDS - start)) s)"
}

# Prints the totals, and fails if any check did.
report_tally() {
	echo
	((${#skips[@]} == 0)) || printf 'skipped: %s\n' "${skips[@]}"
	((${#failures[@]} == 0)) || printf 'failed: %s\n' "${failures[@]}"
	echo "$passed passed, ${#failures[@]} failed"
	((${#failures[@]} == 0))
}
