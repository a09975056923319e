# libFuzzer targets with AddressSanitizer and UBSan. The tests replay inputs/, and scripts/fuzz
# searches for more. Only clang has libFuzzer, so the sources are compiled again by custom commands.
if(CLANG_19)
  execute_process(COMMAND "${CLANG_19}" -print-file-name=libclang_rt.fuzzer-x86_64.a
    OUTPUT_VARIABLE fuzzer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT IS_ABSOLUTE "${fuzzer_runtime}")
  sluice_skip_test(fuzz "needs clang-19 and libclang-rt-19-dev")
  return()
endif()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

# compile(FOLDER [SOURCES pattern...] [OPTIONS flag...]) adds to `objects`. FOLDER is searched for
# headers, and the patterns are relative to the project.
function(compile folder)
  cmake_parse_arguments(arg "" "" "SOURCES;OPTIONS" ${ARGN})
  list(TRANSFORM arg_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  set(language -std=gnu11 -D_GNU_SOURCE "-DSLUICE_VERSION=\"${PROJECT_VERSION}\""
    "-I${PROJECT_SOURCE_DIR}/${folder}" "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}")
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}" "${source}")
    if(name MATCHES "^test/")
      sluice_record_lint_flags("${source}" ${language})
    endif()
    string(REPLACE / - name "${name}")
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}-${name}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d"
      COMMAND "${CLANG_19}" -O1 -gline-tables-only ${sanitizers} ${language} ${arg_OPTIONS}
        -MD -MF "${object}.d" -c "${source}" -o "${object}"
      VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  set(objects "${objects}" PARENT_SCOPE)
endfunction()

# link([LIBRARY...]) makes the target of `objects`. Its first inputs are in the folder seeds/TARGET.
macro(link)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  add_custom_command(OUTPUT "${program}" DEPENDS ${objects}
    COMMAND "${CLANG_19}" ${sanitizers} ${objects} ${ARGN} -o "${program}" VERBATIM)
  add_custom_target(fuzz-${target} ALL DEPENDS "${program}" ${seeds})
  add_test(NAME fuzz/${target} COMMAND "${PROJECT_SOURCE_DIR}/scripts/fuzz" -p "${PROJECT_BINARY_DIR}"
    ${target} 0)
  set_tests_properties(fuzz/${target} PROPERTIES LABELS fuzz TIMEOUT 120)
  set(objects "")
  set(seeds "")
endmacro()

function(add_seed_image name)
  set(image "${CMAKE_CURRENT_BINARY_DIR}/seeds/elf/${name}")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/seeds/elf")
  add_custom_command(OUTPUT "${image}" DEPENDS seed_image.c
    COMMAND "${CLANG_19}" -O2 -ffreestanding ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/seed_image.c"
      -o "${image}"
    VERBATIM)
  set(seeds ${seeds} "${image}" PARENT_SCOPE)
endfunction()

set(target elf)
add_seed_image(x86-64 -shared -fPIC -nostdlib -Wl,-z,noseparate-code)
if(gfx90a IN_LIST SLUICE_FLAVOURS)
  add_seed_image(gfx90a --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib)
endif()
if(sm90 IN_LIST SLUICE_FLAVOURS)
  add_seed_image(sm90 --target=nvptx64-nvidia-cuda -march=sm_90 -c "--cuda-path=${cuda_root}"
    -Wno-unknown-cuda-version)
endif()
compile(plugins SOURCES test/fuzz/elf.c plugins/common/elf_file.c plugins/common/environment.c
  plugins/common/host.c plugins/common/launch_shape.c plugins/cpu/image.c
  OPTIONS -Ddlopen=refuse_to_load -Ddlerror=reason_for_refusal)
link()

set(messages test/fuzz/messages.c)
set(target entries)
compile(offload SOURCES test/fuzz/entries.c offload/registry/library.c ${messages})
link()

set(target settings)
compile(offload SOURCES test/fuzz/settings.c offload/base/settings.c offload/base/job.c ${messages})
link()

set(target trace)
file(COPY ../traces/made-up.json ../traces/version-1.json DESTINATION seeds/trace)
compile(tools SOURCES test/fuzz/trace.c)
compile(tools SOURCES tools/trace/*.c tools/report/[!c]*.c tools/replay/convert.c
  tools/replay/scale.c tools/output/*.c
  OPTIONS -Derr=refuse_quietly -Derrx=refuse_quietly -Dwarnx=warn_quietly -Dfopen=open_noted
    -Dfclose=close_noted)
compile(offload SOURCES offload/replay/*.c offload/policy/*.c depgraph/*.c offload/base/settings.c
  ${messages})
link("${JANSSON_LIBRARY}")
