# shellcheck shell=bash disable=SC2207 # words to offer have no spaces
# Completion for `sluice`. Commands, options and policies are read from its --help.

_sluice_help() { ARGP_HELP_FMT=rmargin=1000 "$@" --help 2>/dev/null; }

# Prints the index in COMP_WORDS of the program that `sluice run` starts, if the cursor has got there.
# Bash makes three words of --option=value.
_sluice_program_index() {
  local options=$1 i
  for ((i = 2; i <= COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]] && ((i < COMP_CWORD)); then
      echo $((i + 1))
      return
    elif [[ ${COMP_WORDS[i]} != -* ]]; then
      echo $i
      return
    elif [[ ${COMP_WORDS[i + 1]-} == = ]]; then
      ((i += 2))
    elif grep -qxF -- "${COMP_WORDS[i]}=" <<<"$options"; then
      ((i += 1))
    fi
  done
}

_sluice() {
  local cur prev words cword split options program
  _init_completion -s || return
  local sluice=${words[0]/#\~/$HOME} command=${words[1]}
  if ((cword == 1)) || [[ $command == help ]]; then
    COMPREPLY=($(compgen -W "$(_sluice_help "$sluice" |
      sed -nE '/Commands:/,/^$/s/^  (\S+).*/\1/p') --help --version" -- "$cur"))
    return
  fi

  options=$(_sluice_help "$sluice" "$command" | _parse_help -)
  [[ $command != run ]] || program=$(_sluice_program_index "$options")
  if [[ -n ${program-} ]]; then
    _command_offset "$program"
  elif [[ $prev == --policy || $prev == -p ]]; then
    _filedir so
    COMPREPLY+=($(compgen -W "$(_sluice_help "$sluice" run |
      sed -nE 's/.*Scheduling policy: (.*), or .*/\1/p' | tr -d ,)" -- "$cur"))
  elif [[ $cur == -* && $split != true ]]; then
    COMPREPLY=($(compgen -W "$options" -- "$cur"))
    [[ ${COMPREPLY-} != *= ]] || compopt -o nospace
  else
    _filedir
  fi
} && complete -F _sluice sluice
