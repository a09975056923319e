#!/usr/bin/env bash
# Sluice inside another project, fetched from a git URL.
. "$(dirname "$0")/probe.sh"

# A repository of the working tree as it is, also with what has not been committed.
make_repository() {
  git init -q -b main sluice
  git -C sluice --work-tree="$SOURCE" add -A
  git -C sluice -c user.name=test -c user.email=test commit -qm "The working tree"
}

test_fetch_content() {
  make_repository
  install -D "$BUILD/lib/sluice/libomp-llvm.so" llvm/libomp.so.5
  configure_consumer -DSLUICE_URL="file://$PWD/sluice" -DLLVM_LIBOMP="$PWD/llvm/libomp.so.5"
  matches build/CMakeCache.txt '^CMAKE_BUILD_TYPE:STRING=$'
  matches build/CMakeCache.txt '^BUILD_TESTING:BOOL=ON$'
  [[ ! -e build/CPackConfig.cmake ]] || fail "it made packages of the parent"
  [[ ! -e build/compile_commands.json ]] || fail "it made the parent export its commands"
  expect 0 ninja -C build -t commands probe
  grep -F 'consumer/probe.c' out >parent
  lacks parent -O3
  lacks parent -Wshadow
  grep -F 'depgraph/graph.c' out >ours
  has ours -O3
  lacks ours -fopenmp

  # Without optimisation, only because that builds sooner.
  expect 0 cmake -B build -S consumer -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=
  consumer_works build/_deps/sluice-build
  expect 0 cmake --install build --prefix "$PWD/nothing"
  [[ ! -e nothing ]] || fail "it added to the parent's installation"

  expect 0 cmake -B build -S consumer -DSLUICE_INSTALL=ON
  expect 0 cmake --build build --parallel 2
  expect 0 cmake --install build --prefix "$PWD/prefix"
  rm -rf sluice consumer build
  build_probe -Wl,-rpath,"$LLVM"
  expect 0 prefix/bin/sluice run ./probe
  ran_on_sluice prefix/lib*/sluice
  has out "$PWD/llvm/libomp.so.5"
}

run_tests
