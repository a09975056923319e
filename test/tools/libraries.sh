#!/usr/bin/env bash
# What the pair needs and what it exports.
#   LLVM   the folder of LLVM's libomptarget 22
. "$(dirname "$0")/common.sh"
export LC_ALL=C

test_needs_neither_llvm_nor_cxx() {
  local library
  for library in "$BUILD"/lib/lib{omp.so.5,omptarget.so.*.1} "$BUILD"/lib/sluice/*.so; do
    expect 0 env LD_LIBRARY_PATH="$BUILD/lib" ldd "$library"
    lacks out "not found"
    lacks out libLLVM
    [[ $library == */plugin-mpi.so ]] || { lacks out libstdc++ && lacks out libmpi; }
  done
}

# Prints NAME@VERSION for each C function that the libraries define.
exports() {
  nm -D --defined-only "$@" | awk '$2 ~ /^[TWi]$/ && $3 !~ /^_Z/ { sub("@@", "@", $3); print $3 }' |
    sort -u
}

test_exports_every_entry_point() {
  local version
  local cuda_language='llvmLaunchKernel|__llvm(Push|Pop)CallConfiguration'
  local record_replay='__tgt_activate_record_replay|__tgt_target_kernel_replay'
  exports "$LLVM/libomptarget.so.22.1" | grep -vE "^($cuda_language|$record_replay)@" >theirs
  has theirs __tgt_target_kernel@VERS1.0
  for version in 19 20 21 22; do
    exports "$BUILD/lib/libomptarget.so.$version.1" "$BUILD/lib/sluice/libsluice.so" >ours
    expect 0 comm -23 theirs ours
    is out ""
  done
}

# exports_only LIBRARY NAME...: the library defines these symbols and no others.
exports_only() {
  nm -D --defined-only "$1" | awk '$2 != "A" { sub("@.*", "", $3); print $3 }' | sort -u >out
  diff out <(printf '%s\n' "${@:2}" | sort -u | grep .) >err || fail "$1 exports other symbols"
}

# listed_in FILE: the first argument of each line of a .def file.
listed_in() { sed -nE 's/^[A-Z_]+\((\w+).*/\1/p' "$SOURCE/$1"; }

# shellcheck disable=SC2046 # lists of names
test_exports_nothing_else() {
  local library
  for library in $(cd "$BUILD/lib" && find . -type f ! -path './sluice/stand-in/*'); do
    [[ $(head -c 4 "$BUILD/lib/$library") == $'\177ELF' && $library == *.so* ]] || continue
    case $library in
      ./libomp.so.5)
        set -- sluice_libomp_entries sluice_is_not_llvm $(listed_in offload/kmp/entries.def) ;;
      ./libomptarget.so.*)
        set -- $(listed_in offload/tgt/exports.def) $(listed_in include/abi/gpu_runtime.def) ;;
      ./sluice/libsluice.so)
        set -- sluice_libomptarget_entries sluice_print_info sluice_replay sluice_policy_name \
          sluice_loader_lock_hook sluice_place_in_job sluice_lend_plugin sluice_failure_cause ;;
      ./libsluice-preload-remote.so)
        set -- _exit _Exit sluice_guard_farewell MPI_Init{,_thread} mpi_init{,_thread}{,_f08}_ ;;
      ./sluice/plugin-mpi.so) set -- sluice_remote_plugin ;;
      ./sluice/plugin-*.so) set -- sluice_plugin_table ;;
      *) set -- ;;
    esac
    exports_only "$BUILD/lib/$library" "$@"
  done
}

run_tests
