# shellcheck shell=bash
# VENDOR lists the models to run on. A vendor that is not listed is shown no device, even if the
# machine has some.
. "$(dirname "$0")/../tools/common.sh"

program=$BUILD/test/devices/mixed/several

# on_models COMMAND... leaves the model's log in the file log, if there is one model.
on_models() {
  local model path=$BUILD/lib settings=()
  for model in $VENDOR; do
    path+=:$BUILD/test/models/$model
  done
  [[ $VENDOR == *cuda* ]] || settings+=(CUDA_VISIBLE_DEVICES=)
  [[ $VENDOR == *hsa* ]] || settings+=(ROCR_VISIBLE_DEVICES=)
  [[ $VENDOR == *" "* ]] || settings+=(MODEL_LOG=log)
  env "${settings[@]}" LD_LIBRARY_PATH="$path" MODEL_TWIN="$program" SLUICE_CPU_DEVICES=1 \
    MODEL_DEVICES="${MODEL_DEVICES:-2}" OMP_TARGET_OFFLOAD=mandatory "$@"
}

several() { expect 0 on_models env SLUICE_STATS=1 "$program" "$@"; }
logged() { grep -cE "^($1)" log || true; }
statistic() { grep -oE "[0-9]+ $1" err | cut -d' ' -f1; }

# edges device|host PATTERN DEVICE...: some edges are of that kind, and none of the other. Kernels
# take a while, so that predecessors are unfinished.
edges() {
  local kind=$1 other=host
  [[ $kind == device ]] || other=device
  MODEL_KERNEL_US=200 several "${@:2}"
  (($(statistic "$kind edges") > 0 && $(statistic "$other edges") == 0)) ||
    fail "expected only $kind edges in ${*:2}"
}
