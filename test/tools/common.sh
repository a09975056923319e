# shellcheck shell=bash
# Sourced by every test script. A script defines test_* functions and ends with run_tests.
#   BUILD, SOURCE   Sluice's build and source folders
set -euo pipefail

fail() {
  printf 'FAILED: %s\n--- stdout\n%s\n--- stderr\n%s\n' "$*" "$(cat out)" "$(cat err)" >&2
  exit 1
}

# expect STATUS COMMAND... leaves the command's output in the files out and err.
expect() {
  local expected=$1 status=0
  shift
  "$@" >out 2>err || status=$?
  ((status == expected)) || fail "$* exited with $status, not $expected"
}

has() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2'"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "$1 has '$2'"; }
matches() { grep -qE -- "$2" "$1" || fail "$1 does not match '$2'"; }
is() { [[ $(cat "$1") == "$2" ]] || fail "$1 is not '$2'"; }

# Holds only the elements that Sluice draws with, and text in which all markup is escaped.
is_svg() {
  ! grep -qvP '^(</?(svg|rect|path|text|title)( [\w-]+="[^"<&]*")*/?>|[^<>&]|&#\d+;)++$' "$1" ||
    fail "$1 has stray markup"
  matches "$1" '^</svg>$'
}

# Writes an executable shell script, whose body is on standard input.
script() {
  mkdir -p "$(dirname "$1")"
  { echo '#!/bin/bash' && cat; } >"$1"
  chmod +x "$1"
}

commands_of() { "$1" --help | sed -nE '/Commands:/,/^$/s/^  (\S+).*/\1/p'; }

# Each test has its own subshell and empty folder.
run_tests() {
  local name status passed=0 failed=0
  unset LD_LIBRARY_PATH LD_PRELOAD "${!SLUICE_@}"
  scratch=$(realpath "$(mktemp -d)")
  trap 'rm -rf "$scratch"' EXIT
  for name in $(compgen -A function test_); do
    mkdir "$scratch/$name"
    set +e
    (
      set -e
      cd "$scratch/$name"
      touch out err
      "$name"
    )
    status=$?
    set -e
    if ((status)); then
      echo "$name failed"
      ((++failed))
    else
      ((++passed))
    fi
  done
  echo "$passed passed, $failed failed"
  ((passed > 0 && failed == 0))
}
