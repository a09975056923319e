# shellcheck shell=bash
# What the scripts of this folder share. They run in a temporary folder.
set -euo pipefail
source_file=$(realpath "$(dirname "${BASH_SOURCE[0]}")/scenarios.c")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset "${!SLUICE_@}"
failures=0
on_sluice=(env "LD_LIBRARY_PATH=$LIBRARIES${MODEL:+:$MODEL}" OMP_TARGET_OFFLOAD=mandatory
  "$HERE/$FLAVOUR/scenarios")

scenario() {
  timeout 60 "${on_sluice[@]}" "$@"
}

# record POLICY SCENARIO [COUNT]
record() {
  SLUICE_POLICY=$1 SLUICE_TRACE=trace.json scenario "${@:2}"
}

line_of() {
  grep -n "/\* @$1 \*/" "$source_file" | cut -d: -f1
}

# Applies a jq filter to the trace's events.
ask() {
  jq -rc 'def of(kind): map(select(.cat == kind));
    def edges: map(select(.ph == "f"));
    def waits(reason): of("wait") | map(select(.name == reason));
    def ns: . * 1000 | round;
    def end_ns: (.ts | ns) + (.dur | ns);
    def overlaps: sort_by(.ts) as $s
      | [range(1; $s | length) | select(($s[.].ts | ns) < ($s[. - 1] | end_ns))] | length;
    def tally: group_by(.) | map("\(.[0]):\(length)") | join(" ");
    '"$1" trace.json
}

# expect WHAT ACTUAL PATTERN
expect() {
  if [[ ! $2 =~ ^($3)$ ]]; then
    printf 'FAILED: %s\n  got      %s\n  expected %s\n' "$1" "$2" "$3"
    failures=$((failures + 1))
  fi
}

# What a command says on standard error, and its status.
complaint() {
  local status=0
  { "$@" >/dev/null; } 2>&1 || status=$?
  echo "status $status"
}

finish() {
  exit $((failures > 0))
}
