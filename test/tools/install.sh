#!/usr/bin/env bash
# `cmake --install` and the packages, used from outside the checkout.
. "$(dirname "$0")/probe.sh"
export LC_ALL=C

install_and_move() {
  expect 0 cmake --install "$BUILD" --prefix "$PWD/first"
  prefix="$PWD/my prefix"
  mv first "$prefix"
}

# is_complete PREFIX: it has all that the build has, and nothing that leads back there.
is_complete() {
  is <(cd "$1/lib/sluice" && find bin lib | sort) "$(cd "$BUILD" && find bin lib | sort)"
  expect 0 find "$1" -type l -exec realpath -e {} +
  find "$1/lib" -type f -exec readelf -d {} + 2>/dev/null | grep PATH >>out || true
  cat "$1"/lib/{cmake/Sluice,pkgconfig}/* >>out
  local folder
  for folder in "$SOURCE" "$SOURCE/.toolchain" "$BUILD"; do
    lacks out "$(realpath "$folder")/"
  done
}

on_two_ranks() { "$SOURCE/test/remote/local-mpiexec" -n 2 "$@"; }

runs_programs() {
  build_probe -Wl,-rpath,"$LLVM"
  expect 0 "$1/bin/sluice" run -- ./probe
  ran_on_sluice "$1/lib/sluice"
  [[ -e $BUILD/lib/sluice/plugin-mpi.so ]] || return 0
  cp "$BUILD/lib/sluice/libomp-llvm.so" libomp.so
  local libomp
  for libomp in "" "$PWD/libomp.so"; do
    SLUICE_LIBOMP=$libomp expect 0 on_two_ranks "$1/bin/sluice" run --remote -- ./probe
    has out "$(realpath "$1")/lib/sluice/lib/sluice/plugin-mpi.so"
    has out "$libomp"
  done
}

test_moved_prefix() {
  install_and_move
  is_complete "$prefix"
  runs_programs "$prefix"
  expect 1 "$prefix/bin/sluice" bench
  has err "not installed"
}

test_find_package() {
  install_and_move
  configure_consumer -DCMAKE_PREFIX_PATH="$prefix"
  consumer_works "$prefix/lib/sluice"
}

test_pkg_config() {
  install_and_move
  # Linking needs no libomp of LLVM's.
  mv "$prefix/lib/sluice/lib/sluice/libomp-llvm.so" libomp.so
  expect 0 env PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config --cflags --libs sluice
  local flags
  eval "flags=($(cat out))" # as make does
  expect 0 "$CLANG" "${offload_flags[@]}" "$SOURCE/test/tools/probe.c" "${flags[@]}" -o probe
  expect 0 env SLUICE_LIBOMP=libomp.so ./probe
  ran_on_sluice "$prefix/lib/sluice"
}

test_headers_alone() {
  expect 0 cmake --install "$BUILD" --prefix "$PWD/prefix" --component headers
  is <(ls prefix) include
  local header
  for header in prefix/include/sluice/*; do
    expect 0 cc -std=c11 -Wall -Wextra -pedantic -Werror -fsyntax-only -Iprefix/include "$header"
  done
}

test_man_pages_have_every_option() {
  install_and_move
  local command option
  for command in "" $(commands_of "$sluice"); do
    zcat "$prefix/share/man/man1/sluice${command:+-$command}.1.gz" >page
    expect 0 groff -man -ww -Tascii -P-cbou -rLL=1000n page
    is err ""
    has out "sluice${command:+-$command} - "
    matches out "^ +sluice $command"
    # shellcheck disable=SC2086 # the first is no word
    for option in $("$sluice" $command --usage | grep -oE -- '--[a-z][a-z-]*'); do
      has out "$option"
    done
  done
}

test_packages() {
  expect 0 cpack --config "$BUILD/CPackConfig.cmake" -B "$PWD/packages"
  tar xf packages/sluice-openmp-*.tar.gz
  is_complete sluice-openmp-*
  runs_programs sluice-openmp-*

  dpkg-deb -x packages/sluice-openmp_*_amd64.deb root
  is_complete root/usr
  runs_programs root/usr
  is <(cd root && find . -name '*.so*' ! -path './usr/lib/sluice/*') ""
  [[ -f root/usr/share/bash-completion/completions/sluice ]] || fail "no completion"
  expect 0 dpkg-deb -f packages/*.deb Depends
  has out libhwloc
  lacks out libomp
  # No script or trigger tells the loader about Sluice.
  is <(dpkg-deb --ctrl-tarfile packages/*.deb | tar t | sort) $'./control\n./md5sums'
}

run_tests
