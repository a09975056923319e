# add_script_test(NAME SCRIPT [VARIABLE=value...])
function(add_script_test name script)
  add_test(NAME tools/${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(tools/${name} PROPERTIES LABELS tools TIMEOUT 300
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SOURCE=${PROJECT_SOURCE_DIR};${ARGN}")
endfunction()

add_script_test(command command.sh)
add_script_test(bench bench.sh)
add_script_test(traces ../traces/report.sh)
add_script_test(scripts scripts.sh)
add_script_test(completion completion.sh)
if(cpu22 IN_LIST SLUICE_FLAVOURS)
  add_script_test(libraries libraries.sh "LLVM=${LLVM_22_LIB_DIR}")
  foreach(name libomp install subproject manual user_plugin)
    add_script_test(${name} ${name}.sh "CLANG=${CLANG_22}" "LLVM=${LLVM_22_LIB_DIR}")
  endforeach()
else()
  sluice_skip_test(tools/install "it and the other tests of a prefix need clang 22")
endif()

foreach(version 19 22)
  if(cpu${version} IN_LIST SLUICE_FLAVOURS)
    add_script_test(loading/cpu${version} loading.sh
      "CLANG=${CLANG_${version}}" "LLVM=${LLVM_${version}_LIB_DIR}")
    # Every benchmark gives the right result on Sluice.
    add_test(NAME bench/cpu${version}
      COMMAND sluice-command bench --flavour cpu${version} --tiny --repetitions 1 --timeout 5)
    add_test(NAME bench/graphs/cpu${version}
      COMMAND sluice-command bench --flavour cpu${version} --tiny --repetitions 1 --timeout 5
        --graph all --width 6 --task-length 1us)
    set_tests_properties(bench/cpu${version} bench/graphs/cpu${version}
      PROPERTIES LABELS tools TIMEOUT 600)
  endif()
endforeach()

foreach(flavour sm90 gfx90a)
  if(flavour IN_LIST SLUICE_FLAVOURS AND cpu22 IN_LIST SLUICE_FLAVOURS)
    add_script_test(gpu-kit/${flavour} kit.sh FLAVOUR=${flavour})
  endif()
endforeach()

find_program(PYTHON python3 HINTS /usr/bin)
set(programs "${PROJECT_BINARY_DIR}/test/programs")
set(cpu22_driver "")
set(sm90_driver "${PROJECT_BINARY_DIR}/test/models/cuda")
set(gfx90a_driver "${PROJECT_BINARY_DIR}/test/models/hsa")
foreach(flavour cpu22 sm90 gfx90a)
  if(NOT PYTHON)
    sluice_skip_test(tools/python/${flavour} "python3 is missing")
  elseif(flavour IN_LIST SLUICE_FLAVOURS)
    add_script_test(python/${flavour} python.sh "PYTHON=${PYTHON}" "PROGRAMS=${programs}/${flavour}"
      "DRIVER=${${flavour}_driver}"
      "MODEL_TWIN=${programs}/cpu19/libfirst.so:${programs}/cpu19/libsecond.so")
  endif()
endforeach()
