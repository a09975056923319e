#!/usr/bin/env bash
# SLUICE_PLUGIN, with the example plugin and with spoilt copies of it.
. "$(dirname "$0")/probe.sh"
on_plugin=(env SLUICE_PLUGIN=plugin.so "$sluice" run ./probe)

# build_plugin SED_SCRIPT
build_plugin() {
  sed -E "$1" "$SOURCE/examples/plugin/in_place.c" >plugin.c
  expect 0 cc -shared -fPIC -fvisibility=hidden -I"$SOURCE/include" plugin.c -o plugin.so "${@:2}"
}

refused() {
  OMP_TARGET_OFFLOAD=default expect 1 "${on_plugin[@]}"
  matches err "^sluice: cannot use the plugin plugin.so \(SLUICE_PLUGIN\): .*$1"
  is out ""
}

test_it_takes_the_image() {
  build_probe -O1
  build_plugin "" -Wall -Wextra -Werror
  expect 0 "${on_plugin[@]}"
  has out "devices: 2"
  lacks out plugin-cpu.so
}

test_an_image_that_it_declines_goes_to_sluices_own() {
  build_probe -O1
  build_plugin "s/!= EM_X86_64/!= EM_RISCV/"
  expect 0 "${on_plugin[@]}"
  has out "devices: 4"
  has out plugin-cpu.so
  is err ""
}

test_a_bad_one_ends_the_program() {
  build_probe -O1
  refused "No such file"
  build_plugin "s/sluice_plugin_table/other/"
  refused "does not export sluice_plugin_table"
  build_plugin "s/= SLUICE_PLUGIN_ABI/= 99/"
  refused "interface 99"
  build_plugin "/\.sync = /d"
  refused "lacks 'sync'"
  build_plugin "s/\*device_count = DEVICES/*device_count = 0/"
  refused "no device"
  SLUICE_REMOTE_TICKET=any refused "does not go with --remote"
}

run_tests
