#!/usr/bin/env bash
# Which libomp stands behind the front: for `sluice run`, for `sluice info`, and for programs that
# load the pair themselves.
# shellcheck disable=SC2016 # the programs expand their own variables
. "$(dirname "$0")/probe.sh"
unset CONDA_PREFIX
real=$(realpath "$BUILD/lib/sluice/libomp-llvm.so")
own=lib/sluice/libomp-llvm.so

# A copy of Sluice here, and a probe linked against it that binds all its symbols at the start.
set_up() {
  cp -a "$BUILD/bin" "$BUILD/lib" .
  build_probe -L"$PWD/lib" -Wl,-rpath,"$PWD/lib" -Wl,-z,now
}

copy_libomp() { install -D "$real" "$1"; }

# stands_on FILE: in every way, on that libomp and no other.
stands_on() {
  local way
  for way in "bin/sluice run --" env; do
    # shellcheck disable=SC2086 # a command line
    expect 0 $way ./probe
    ran_on_sluice .
    has out "$1"
    [[ $1 == "$real" ]] || lacks out "$real"
    lacks out stand-in
  done
  expect 0 bin/sluice info
  has out "libomp: $1"
  is err ""
}

# is_refused TEXT: in every way, with that one line.
is_refused() {
  local way
  for way in "bin/sluice run -- ./probe" ./probe "bin/sluice info"; do
    # shellcheck disable=SC2086 # a command line
    expect 126 $way
    has err "$1"
    is out ""
    (($(wc -l <err) == 1)) || fail "expected one line"
  done
}

# A library that looks like a libomp from before version 19.
make_old_libomp() {
  echo 'int kmp_get_library(void) { return 0; }' | cc -shared -fPIC -xc - -o "$1"
}

test_named_as_people_type_it() {
  set_up
  copy_libomp other/libomp.so.5
  copy_libomp "a b:c/libomp.so"
  SLUICE_LIBOMP=$PWD/other/libomp.so.5 stands_on "$PWD/other/libomp.so.5"
  SLUICE_LIBOMP=$' other/\r' stands_on "$PWD/other/libomp.so.5"
  SLUICE_LIBOMP="$PWD/a b:c" stands_on "$PWD/a b:c/libomp.so"
  SLUICE_LIBOMP=$real stands_on "$real"
  SLUICE_LIBOMP=" " stands_on "$real"
}

test_named_reaches_a_scripts_programs() {
  set_up
  copy_libomp "an other/libomp.so.5"
  expect 0 env SLUICE_LIBOMP="an other" bin/sluice run -- sh -c 'cd / && "$0" && true' "$PWD/probe"
  ran_on_sluice .
  has out "an other/libomp.so.5"
  expect 0 bin/sluice run -- sh -c 'SLUICE_LIBOMP="an other" ./probe'
  ran_on_sluice .
  has out "an other/libomp.so.5"
}

test_named_but_unfit() {
  set_up
  make_old_libomp old.so
  echo text >text.so
  SLUICE_LIBOMP=absent.so is_refused "SLUICE_LIBOMP is 'absent.so', which cannot be opened"
  SLUICE_LIBOMP=text.so is_refused "cannot be loaded"
  SLUICE_LIBOMP=old.so is_refused "too old"
  SLUICE_LIBOMP=$(cc -print-file-name=libm.so.6) is_refused "is not LLVM's libomp"
  SLUICE_LIBOMP=lib is_refused "is part of Sluice"
  SLUICE_LIBOMP=$PWD/lib/libomp.so.5 is_refused "is part of Sluice"
  SLUICE_LIBOMP=lib/sluice/stand-in is_refused "is part of Sluice"
}

test_found_when_its_own_is_gone_or_old() {
  set_up
  copy_libomp conda/lib/libomp.so
  export CONDA_PREFIX=$PWD/conda
  ln -sf /absent/libomp.so.5 $own
  stands_on "$PWD/conda/lib/libomp.so"
  rm $own
  cc -shared -fPIC -xc - -o $own < <(nm -D --defined-only "$real" |
    sed -nE '/set_thread_limit/d; s/.* T (\w+).*/void \1(void) {}/p' | sort -u)
  stands_on "$PWD/conda/lib/libomp.so"
}

test_none_to_be_found() {
  set_up
  rm $own
  if bin/sluice info >out 2>err; then
    # This machine has one in a usual folder, so that is what must be used.
    matches out '^libomp: /usr/'
    stands_on "$(sed -n 's/^libomp: //p' out)"
    return
  fi
  is_refused "found no usable libomp"
  has err libomp5-19
  has err SLUICE_LIBOMP
  rm bin/sluice
  expect 1 ./probe
  has err "no usable libomp is loaded"
}

test_a_restart_does_not_show() {
  cp -a "$BUILD/bin" "$BUILD/lib" .
  copy_libomp other/libomp.so.5
  cc -xc - -Llib -Wl,-rpath,"$PWD/lib" -Wl,--no-as-needed -lomp -o show <<'END'
#include <stdio.h>
int main(int argc, char **argv, char **environment) {
  while (argc--)
    puts(*argv++);
  while (*environment)
    puts(*environment++);
  return getchar();
}
END
  expect 65 env -i SLUICE_LIBOMP=other LD_LIBRARY_PATH=/mine bash -c \
    'unset PWD SHLVL; exec -a "my name" ./show "a b" "" --help' <<<A
  is <(grep -v '^\(_\|SHLVL\)=' out | LC_ALL=C sort) \
    $'\n--help\nLD_LIBRARY_PATH=/mine\nSLUICE_LIBOMP=other\na b\nmy name'
  is err ""
}

# As a Python extension is loaded. The program has run by then, so it must not be restarted.
test_loaded_by_dlopen() {
  cp -a "$BUILD/bin" "$BUILD/lib" .
  copy_libomp other/libomp.so.5
  build_probe -shared -fPIC -L"$PWD/lib" -Wl,-rpath,"$PWD/lib"
  cc -xc - -o host <<'END'
#include <dlfcn.h>
#include <unistd.h>
int main(void) {
  write(1, "started\n", 8);
  return ((int (*)(void))dlsym(dlopen("./probe", RTLD_NOW | RTLD_GLOBAL), "main"))();
}
END
  expect 0 env SLUICE_LIBOMP=other ./host
  (($(grep -c started out) == 1)) || fail "it was restarted"
  has out "$real"
  has err "SLUICE_LIBOMP has no effect"
  expect 0 env SLUICE_LIBOMP=other bin/sluice run ./host
  has out "$PWD/other/libomp.so.5"
  rm $own
  expect 1 ./host
  has err "no usable libomp is loaded"
}

run_tests
