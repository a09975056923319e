# shellcheck shell=bash
#   SCENES   scenes.c, built for the CPU device
# shellcheck source=../tools/common.sh
source "$SOURCE/test/tools/common.sh"

export OMP_TARGET_OFFLOAD=mandatory JOB_SECONDS=60

# remote RANKS [OPTION...] PROGRAM [ARGUMENT...]
remote() { RANKS=$1 "$SOURCE/test/remote/run-remote" "${@:2}"; }

# The job ends by itself, as a failure. Launchers differ on the status of a rank that a signal ended.
ends_in_failure() {
  local status=0
  "$@" >out 2>err || status=$?
  ((status != 0 && status != 124)) || fail "$* exited with $status"
}
