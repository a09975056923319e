#!/usr/bin/env bash
# Every way of putting a program on Sluice, and the settings that reach it.
. "$(dirname "$0")/probe.sh"

runs_despite() {
  build_probe -Wl,-rpath,"$LLVM" "$2"
  expect 0 readelf -d probe
  has out "($1)"
  expect 0 env LIBOMP_USE_HIDDEN_HELPER_TASK=0 ./probe
  lacks out libsluice
  expect 0 "$sluice" run -- ./probe
  ran_on_sluice
}

test_rpath() { runs_despite RPATH -Wl,--disable-new-dtags; }
test_runpath() { runs_despite RUNPATH -Wl,--enable-new-dtags; }

# conda's libomp has the soname libomp.so. A second libomp in the process would abort it.
test_unversioned_libomp() {
  mkdir conda
  echo '__attribute__((constructor)) static void second(void) { __builtin_trap(); }' |
    cc -shared -fPIC -xc - -Wl,-soname,libomp.so -o conda/libsecond.so
  cp conda/libsecond.so conda/libomp.so
  build_probe -Wl,--no-as-needed conda/libsecond.so -Wl,-rpath,"$PWD/conda"
  expect 0 readelf -d probe
  has out "[libomp.so]"
  expect 0 "$sluice" run -- ./probe
  ran_on_sluice
}

test_library_path_alone() {
  build_probe
  expect 0 env LD_LIBRARY_PATH="$BUILD/lib" ./probe
  ran_on_sluice
}

test_linking() {
  build_probe -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -Wl,--trace
  has out "$BUILD/lib/libomp.so"
  has out "$BUILD/lib/libomptarget.so"
  expect 0 ./probe
  ran_on_sluice
}

test_script_that_resets_the_library_path() {
  build_probe
  # Under a prefix with a space, the preloads have to come through the library path.
  cp -a "$BUILD/bin" "$BUILD/lib" .
  expect 0 bin/sluice run -- env LD_LIBRARY_PATH="$LLVM" ./probe
  ran_on_sluice .
}

test_moved_to_a_path_with_a_space() {
  build_probe -Wl,-rpath,"$LLVM" -Wl,--disable-new-dtags
  mkdir "my prefix"
  cp -a "$BUILD/bin" "$BUILD/lib" "my prefix"
  ln -s "my prefix/bin/sluice" link
  expect 0 ./link run -- ./probe
  ran_on_sluice "my prefix"
}

test_settings() {
  build_probe
  expect 0 "$sluice" run --cpu-devices 3 -- ./probe
  has out "devices: 3"
  expect 0 env SLUICE_CPU_DEVICES=$' 2\r' "$sluice" run -- ./probe
  has out "devices: 2"
  is err ""
  SLUICE_CPU_DEVICES=many "$sluice" run -- ./probe >out 2>err || (($? < 128)) || fail "it crashed"
  matches err "SLUICE_CPU_DEVICES.*many"
  (($(wc -l <err) == 1)) || fail "expected one message"
}

run_tests
