#!/usr/bin/env bash
# The manual's instructions for those who build on Sluice, run as they are written.
. "$(dirname "$0")/probe.sh"
result="peak 108.231, sum 1000.000"

# A user's shell, with Sluice and LLVM's development files installed, and the examples at hand.
set_up() {
  expect 0 cmake --install "$BUILD" --prefix "$PWD/prefix"
  export PATH=$PWD/prefix/bin:$PATH PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
  export LIBRARY_PATH=$LLVM CPATH=$LLVM/../include
  cp -r prefix/share/doc/sluice/examples .
  cp examples/program/solver.c .
  expect 0 "$CLANG" "${offload_flags[@]}" solver.c -o solver
}

# blocks PAGE LANGUAGE [HEADING]: the page's code, or that of one section.
blocks() {
  awk -v fence="\`\`\`$2" -v heading="${3-}" '
    /^```$/ { inside = 0 }
    inside && wanted { print }
    $0 == fence { inside = 1 }
    /^#+ / && !inside { wanted = heading == "" || $0 == "## " heading }' "$SOURCE/docs/$1"
}

# follow PAGE [HEADING]
follow() {
  blocks "$1" sh "${2-}" >commands
  expect 0 bash -e -o pipefail commands
  has out "$result"
}

test_compiling_in_a_checkout() {
  mkdir .toolchain
  ln -s "$LLVM/.." .toolchain/llvm-22
  ln -s "$BUILD" build
  ln -s "$SOURCE/examples" .
  follow install.md "Compiling a program"
}

test_linking() {
  set_up
  rm solver
  SLUICE_STATS=1 follow install.md "Linking against Sluice"
  has err sluice:

  blocks install.md cmake "Linking against Sluice" | sed '/^include(FetchContent)/,$d' >CMakeLists.txt
  expect 0 cmake -B build -G Ninja -DCMAKE_C_COMPILER="$CLANG" -DCMAKE_PREFIX_PATH="$PWD/prefix"
  expect 0 cmake --build build
  expect 0 env SLUICE_STATS=1 build/solver
  is out "$result"
  has err sluice:
}

test_policies() {
  set_up
  follow policies.md
  is <(sort -u out) "$result"
}

test_plugins() {
  set_up
  follow plugins.md
  has out "in-place device 1: In-place example"
  is err ""
}

test_every_setting_and_option_is_described() {
  local name command
  cat "$SOURCE"/docs/*.md >manual
  for name in $("$sluice" info | sed -nE 's/^  ([A-Z_]+) = .*/\1/p'); do
    has "$SOURCE/docs/running.md" "\`$name"
  done
  for command in $(commands_of "$sluice"); do
    for name in $("$sluice" "$command" --usage | grep -oE -- '--[a-z][a-z-]*'); do
      [[ $name =~ ^--(usage|version)$ ]] || matches manual "$name\b"
    done
  done
}

test_links_between_pages() {
  local page link
  for page in "$SOURCE"/{README.md,docs/*.md}; do
    while read -r link; do
      local file=${link%%#*}
      file=${file:+${page%/*}/$file}
      [[ -e ${file:=$page} ]] || fail "$page links to $link, which does not exist"
      [[ $link != *\#* ]] ||
        sed -nE 's/^#+ //p' "$file" | tr -d '`,.:()' | tr 'A-Z ' 'a-z-' | grep -xF "${link#*#}" >out ||
        fail "$page links to $link, which has no such heading"
    done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
  done
}

run_tests
