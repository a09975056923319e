# shellcheck shell=bash
# FLAVOUR names the programs to run, and MODEL the driver model that they need, if any.
. "$(dirname "$0")/../tools/common.sh"

# run PROGRAM [ARGUMENT...] leaves the files out and err, and sets `status`.
run() {
  status=0
  LD_LIBRARY_PATH=$BUILD/lib:$BUILD/test/models/$MODEL MODEL_TWIN=$BUILD/test/faults/cpu19/$1 \
    OMP_TARGET_OFFLOAD=${OMP_TARGET_OFFLOAD:-mandatory} LD_PRELOAD=${PRELOAD:-} \
    HWLOC_SYNTHETIC=pu:1 KMP_BLOCKTIME=0 KMP_AFFINITY=disabled \
    timeout 60 "$BUILD/test/faults/$FLAVOUR/$1" "${@:2}" >out 2>err || status=$?
}

succeeds() {
  run "$@"
  ((status == 0)) || fail "$* exited with $status"
  matches out '^done$'
}

# stops PATTERN PROGRAM [ARGUMENT...] It ends with one message, which matches.
stops() {
  run "${@:2}"
  ((status == 1)) || fail "${*:2} exited with $status, not 1"
  [[ ! -s out && $(wc -l <err) == 1 ]] || fail "expected one message and no output"
  matches err "$1"
}

# place PROGRAM REMARK prints the pattern for "PROGRAM.c:LINE", of the line with that comment.
place() {
  printf '%s\\.c:%s\\b' "$1" "$(grep -nF "/* $2 */" "$SOURCE/test/faults/$1.c" | cut -d: -f1)"
}
