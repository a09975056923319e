# shellcheck shell=bash
# Sourced by the tests that build probe.c, a `nowait depend` program, and see what it runs on.
#   CLANG, LLVM   a compiler, and the folder of its own OpenMP libraries
. "$(dirname "$0")/common.sh"
# shellcheck disable=SC2034 # for the tests
sluice=$BUILD/bin/sluice
export OMP_TARGET_OFFLOAD=mandatory
offload_flags=(-D_GNU_SOURCE -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -isystem "$LLVM/../include")

build_probe() {
  expect 0 env LIBRARY_PATH="$LLVM" "$CLANG" "${offload_flags[@]}" "$SOURCE/test/tools/probe.c" \
    "$@" -L"$LLVM" -o probe
}

# ran_on_sluice [FOLDER], which holds bin and lib.
ran_on_sluice() {
  local lib
  lib=$(realpath "${1-$BUILD}/lib")
  has out "$lib/sluice/libsluice.so"
  has out "$lib/libomp.so.5"
  has out "$lib/libomptarget.so."
  lacks out "$(realpath "$LLVM")/libomptarget"
  lacks out libLLVM
  lacks out libstdc++
  is err ""
}

# configure_consumer OPTION... copies the project in consumer/ here, and configures it in ./build.
configure_consumer() {
  cp -r "$SOURCE/test/tools/consumer" .
  cp "$SOURCE/test/tools/probe.c" "$SOURCE/examples/policy/two_streams.c" consumer
  export LIBRARY_PATH=$LLVM
  expect 0 cmake -S consumer -B build -G Ninja -DCMAKE_C_COMPILER="$CLANG" \
    -DCMAKE_C_FLAGS="$(printf '%q ' "${offload_flags[@]}")" "$@"
}

# consumer_works FOLDER, which holds Sluice's bin and lib.
consumer_works() {
  expect 0 cmake --build build --parallel 2
  expect 0 build/probe
  ran_on_sluice "$1"
  expect 0 ctest --test-dir build
  has out "0 tests failed out of 1"
}
