#!/usr/bin/env bash
# What bash offers after `sluice`.
. "$(dirname "$0")/common.sh"
PATH=$BUILD/bin:$PATH

# offers WORD...: the last is being completed. Leaves the candidates in `out`.
offers() {
  # shellcheck disable=SC2016 # the inner shell expands them
  expect 0 bash -c '. /usr/share/bash-completion/bash_completion && . "$0" || exit
    compopt() { :; } # works only at a prompt
    COMP_WORDS=(sluice "$@") COMP_CWORD=$# COMP_LINE="sluice $*"
    COMP_LINE=${COMP_LINE// = /=} COMP_POINT=${#COMP_LINE}
    _sluice
    printf "%s\n" "${COMPREPLY[@]}" | LC_ALL=C sort -u' "$SOURCE/packaging/completion.bash" "$@"
  is err ""
}

test_commands() {
  offers re
  is out $'replay\nreport'
}

test_every_option_of_every_command() {
  local command
  for command in $(commands_of sluice); do
    offers "$command" --
    is out "$(sluice "$command" --usage | grep -oE -- '--[a-z][a-z-]*=?' | LC_ALL=C sort -u)"
  done
}

test_policies_are_the_runtimes() {
  expect 0 sluice replay "$SOURCE/test/traces/version-1.json" --json results.json
  offers run --policy ""
  is out "$(jq -r '.policies[].policy' results.json | LC_ALL=C sort)"
  offers run --policy = cr
  is out critical-path
}

test_files() {
  touch run.json
  offers report ru
  is out run.json
  offers run --trace ru
  is out run.json
}

test_the_program_to_run() {
  script tools/my-solver </dev/null
  PATH=$PWD/tools:$PATH
  offers run my-s
  is out my-solver
  offers run --streams 2 --seed = 1 --stats -- my-s
  is out my-solver
  offers run my-solver --str
  lacks out --streams
}

run_tests
